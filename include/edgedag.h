// EdgeDAG: places the operators of a stream application on a cluster. docs/c.md is the guide.
//
// Handles   An edgedag_live is a problem that is edited in place and solved again. New programs want
//           the calls whose names start so. An edgedag_engine is one fixed problem, numbered densely.
// Memory    Everything lives in one workspace that you own. No call allocates, there is no global
//           state, and nothing needs freeing. Do not move or copy a workspace that is in use.
// Threads   One thread at a time may use a handle, and it need not always be the same one. Different
//           handles, and the calls that take none, are free of each other. No call blocks.
// Errors    Calls return EDGEDAG_OK or a code, and then the handle's last_error has the details. The
//           handle stays usable. Outputs are written only on success, unless a call says otherwise.
// Structs   Zero each one and set its `size` to its sizeof, outputs too. A field left at zero takes
//           its default. Later versions only add fields at the end, so old programs keep working.
// Numbers   An engine numbers things from 0 in the order in which they are added. Its placement is an
//           array with the node of each replica, operator after operator.
// Jobs      An engine has one job at a time: a search, a check, a simulation or a planner. Starting
//           another, or changing the problem, ends it.
// Pointers  Each must be null or valid for its stated length, and none may point into the workspace.


#ifndef EDGEDAG_H
#define EDGEDAG_H

// Generated from ffi/ by `UPDATE=1 cargo test -p edgedag-ffi --test header`. Do not edit.

#include <stddef.h>
#include <stdint.h>

// Declares a workspace with the right alignment: `static EDGEDAG_WORKSPACE(memory, 20000);`
#define EDGEDAG_WORKSPACE(name, bytes) uint64_t name[((bytes) + 7) / 8]

// The same as edgedag_workspace_size, as a constant expression. The arguments are the fields of
// edgedag_sizes up to `compact`, in their order.
#define EDGEDAG_WORKSPACE_SIZE(nodes, sites, links, operators, extra_replicas, streams, pins, \
                               model, sinks, messages, compact) \
  (EDGEDAG_HANDLE_SIZE + (sizeof(void *) == 4 ? 1104u : 1600u) + 100ull * (nodes) + \
   56ull * (sites) + 112ull * (links) + 160ull * (operators) + 56ull * (streams) + 4ull * (pins) + \
   41ull * ((operators) + (extra_replicas)) + \
   ((links) > 0 && (sites) <= 512 ? 24ull * (sites) * (sites) : 0u) + \
   ((links) > 0 ? 4ull * ((operators) + (extra_replicas)) : 0u) + \
   ((extra_replicas) > 0 ? 26ull * (streams) + 104ull * ((operators) + (extra_replicas)) : 0u) + \
   (5ull * (nodes) + 3ull * (sites) + 2ull * (links)) * \
       ((model) == EDGEDAG_MODEL_THESIS ? ((messages) > 0 ? 16u : 8u) \
                                        : ((messages) > 0 ? 103u : 44u)) + \
   ((messages) > 0 ? 4400u + 2592ull * (sinks) + 4ull * (nodes) + 16ull * (streams) + \
                         134ull * ((operators) + (extra_replicas)) + 80ull * (messages) \
                   : 0u) + \
   ((compact) ? 0u : EDGEDAG_TABLES_SIZE(nodes, sites, (links) > 0 ? 512u : 256u, \
                                         (operators) + (extra_replicas), \
       EDGEDAG_LESSER((streams) * (2ull + (extra_replicas)) * (2u + (extra_replicas)) / 4, (streams) + 256u))))

// What to add to that where `dynamics` is set.
#define EDGEDAG_DYNAMICS_SIZE(operators, extra_replicas) \
  (80ull * (operators) + 80ull * ((operators) + (extra_replicas)))

// The same as edgedag_live_size. The arguments are the fields of edgedag_capacity, in their order,
// and `bytes` must not be 0.
#define EDGEDAG_LIVE_SIZE(nodes, sites, links, operators, extra_replicas, streams, pins, rules, \
                          resources, applications, scenarios, factors, messages, tables, bytes) \
  (EDGEDAG_PLANNER_SIZE(nodes, sites, links, operators, extra_replicas, streams, pins, rules, \
                        resources, applications, scenarios, factors, messages, tables) + \
   EDGEDAG_COPY_SIZE(nodes, sites, links, operators, extra_replicas, streams, pins, rules, resources) + \
   3ull * (bytes))

// Enough to step a search with no `headroom` or `restart_s`, read its outcome and its moves, and commit it,
// in a 32-bit library whose features are `minimal` and `deadlines`.
#define EDGEDAG_MINIMAL_LIVE_SIZE(nodes, operators, streams, pins, bytes) \
  (2976u + 140ull * (nodes) + 286ull * (operators) + 52ull * (streams) + 4ull * (pins) + \
   2ull * (bytes) - EDGEDAG_LESSER(bytes, 49ull * (nodes) + 95ull * (operators) + 5ull * (streams)))

// No less than edgedag_planner_size gives for a problem and a policy within these bounds, with `tables`
// 0 for a compact search. It leaves out what the algorithms `gwo` and `exact` take.
#define EDGEDAG_PLANNER_SIZE(nodes, sites, links, operators, extra_replicas, streams, pins, rules, \
                             resources, applications, scenarios, factors, messages, tables) \
  (EDGEDAG_COPY_SIZE(nodes, sites, links, operators, extra_replicas, streams, pins, rules, resources) * \
       (2u + ((applications) > 0) + (scenarios) + ((messages) > 0)) + \
   64ull * ((applications) + (factors) + (scenarios)) + \
   8ull * (operators) * (EDGEDAG_LESSER(nodes, 10000u) + 1u) + \
   ((messages) > 0 ? 1024ull * ((operators) + (extra_replicas)) + 80ull * (messages) : 0u) + \
   ((tables) ? EDGEDAG_TABLES_SIZE(nodes, sites, 512u, (operators) + (extra_replicas), (streams) + 256ull) : 0u))

// These three only serve the macros above.
#define EDGEDAG_COPY_SIZE(nodes, sites, links, operators, extra_replicas, streams, pins, rules, resources) \
  (8192u + 512ull * (nodes) + 256ull * (sites) + 384ull * (links) + 832ull * (operators) + \
   448ull * (extra_replicas) + 128ull * (streams) + 4ull * (pins) + 32ull * (rules) + \
   ((links) > 0 && (sites) <= 512 ? 24ull * (sites) * (sites) : 0u) + \
   16ull * (resources) * ((nodes) + (operators) + 1u))
#define EDGEDAG_LESSER(a, b) ((a) < (b) ? (a) : (b))
#define EDGEDAG_TABLES_SIZE(nodes, sites, side, replicas, pairs) \
  (1600u + 136ull * (nodes) + 32ull * (sites) + 80ull * (replicas) + 24ull * (pairs) + \
   66ull * EDGEDAG_LESSER(nodes, side) * EDGEDAG_LESSER(nodes, side) + \
   20ull * EDGEDAG_LESSER(((replicas) + (pairs)) * (nodes), 1000000u))

// The part of a workspace that is the handle itself.
#define EDGEDAG_HANDLE_SIZE (sizeof(void *) == 4 ? 304u : 512u)


// Scale: the rate of every source.
#define EDGEDAG_SCALE_RATES 0

// Scale: the rate of the source `one`.
#define EDGEDAG_SCALE_RATE 1

// Scale: the speed of the cores of the node `one`.
#define EDGEDAG_SCALE_SPEED 2

// Scale: the speeds of the uplink and the downlink of the node `one`.
#define EDGEDAG_SCALE_ACCESS 3

// Scale: the speed of the link from the node `one` to the node `other`.
#define EDGEDAG_SCALE_LINK 4

// Scale: the speed of the link from the site `one` to the site `other`.
#define EDGEDAG_SCALE_SITE_LINK 5

// No node, no site, or no operators at all, where a field or an argument allows it.
#define EDGEDAG_NONE 4294967295

// Model: replicas, cores and links have queues.
#define EDGEDAG_MODEL_QUEUED 0

// Model: nothing waits for anything else.
#define EDGEDAG_MODEL_THESIS 1

// Arrivals: evenly spaced.
#define EDGEDAG_ARRIVALS_PERIODIC 0

// Arrivals: at random.
#define EDGEDAG_ARRIVALS_POISSON 1

// Routing: one stream, at random by weight.
#define EDGEDAG_ROUTING_SPLIT 0

// Routing: every stream.
#define EDGEDAG_ROUTING_BROADCAST 1

// Routing: the streams in turn.
#define EDGEDAG_ROUTING_ROUND_ROBIN 2

// Routing: one stream, by key.
#define EDGEDAG_ROUTING_HASH 3

// Grouping: evenly over the replicas.
#define EDGEDAG_GROUPING_SHUFFLE 0

// Grouping: by key.
#define EDGEDAG_GROUPING_FIELDS 1

// Grouping: a copy to each replica.
#define EDGEDAG_GROUPING_ALL 2

// Grouping: all to the first replica.
#define EDGEDAG_GROUPING_GLOBAL 3

// Grouping: to those on the sender's node, if there are any.
#define EDGEDAG_GROUPING_LOCAL_OR_SHUFFLE 4

// Grouping: to those with the lowest delay from the sender. A library without `dynamics` refuses it.
#define EDGEDAG_GROUPING_NEAREST 5

// Algorithm: packs of annealed wolves, with the finalists simulated.
#define EDGEDAG_ALGORITHM_AUTO 0

// Algorithm: the thesis's Grey Wolf Optimizer. It needs 4 more bytes for each replica and wolf.
#define EDGEDAG_ALGORITHM_GWO 1

// Algorithm: each replica in turn on the node that is best for it then.
#define EDGEDAG_ALGORITHM_GREEDY 2

// Algorithm: replicas dealt out in turn.
#define EDGEDAG_ALGORITHM_ROUND_ROBIN 3

// Algorithm: all that is not pinned at `cloud_site`.
#define EDGEDAG_ALGORITHM_CLOUD 4

// Algorithm: auto, then branch and bound until the plan is proven best. `evaluations` bounds both.
#define EDGEDAG_ALGORITHM_EXACT 5

// Kind: something that nodes offer and operators ask for, under their key "tags". At most 64.
#define EDGEDAG_KIND_TAG 1

// Kind: a site.
#define EDGEDAG_KIND_SITE 2

// Kind: a node.
#define EDGEDAG_KIND_NODE 3

// Kind: a link, which connects two nodes or two sites.
#define EDGEDAG_KIND_LINK 4

// Kind: an operator.
#define EDGEDAG_KIND_OPERATOR 5

// Kind: a stream, which connects two operators.
#define EDGEDAG_KIND_STREAM 6

// Kind: a counted resource.
#define EDGEDAG_KIND_RESOURCE 10

// Kind: connects a node to a resource, of which it has "amount".
#define EDGEDAG_KIND_OFFER 11

// Kind: connects an operator to a tag, on whose nodes it runs "factor" times as fast.
#define EDGEDAG_KIND_SPEEDUP 12

// Kind: connects an operator to a resource, of which each replica takes "amount".
#define EDGEDAG_KIND_TAKE 13

// Kind: an application.
#define EDGEDAG_KIND_APPLICATION 14

// Kind: a scenario.
#define EDGEDAG_KIND_SCENARIO 15

// Kind: connects a scenario to a source, whose rate is multiplied by "factor".
#define EDGEDAG_KIND_RATE_FACTOR 16

// Kind: the same for the speed of a node's cores.
#define EDGEDAG_KIND_SPEED_FACTOR 17

// Kind: the same for the speeds of a node's uplink and downlink.
#define EDGEDAG_KIND_ACCESS_FACTOR 18

// Kind: the same for the speed of a link.
#define EDGEDAG_KIND_LINK_FACTOR 19

// Encode: the problem, with the settings and what runs. Applying it restores all of that.
#define EDGEDAG_ENCODE_PROBLEM 0

// Encode: the edits since the last commit, for another scheduler to apply.
#define EDGEDAG_ENCODE_CHANGE 1

// Encode: the plan that was found.
#define EDGEDAG_ENCODE_PLAN 2

// Encode: the same, with only the operators that move.
#define EDGEDAG_ENCODE_MOVES 3

// Subject: a node.
#define EDGEDAG_SUBJECT_NODE 1

// Subject: a site.
#define EDGEDAG_SUBJECT_SITE 2

// Subject: a link. In a usage, one between nodes.
#define EDGEDAG_SUBJECT_LINK 3

// Subject: in a usage, a link between sites.
#define EDGEDAG_SUBJECT_SITE_LINK 4

// Subject: an operator. In a usage, one of its replicas.
#define EDGEDAG_SUBJECT_OPERATOR 5

// Subject: a stream.
#define EDGEDAG_SUBJECT_STREAM 6

// Subject: the plan as a whole.
#define EDGEDAG_SUBJECT_PLAN 7

// Resource: a node's cores together, in MIPS.
#define EDGEDAG_RESOURCE_CPU 0

// Resource: traffic out of a node or a site, in Mbit/s.
#define EDGEDAG_RESOURCE_BANDWIDTH_OUT 1

// Resource: traffic into a node or a site, in Mbit/s.
#define EDGEDAG_RESOURCE_BANDWIDTH_IN 2

// Resource: a node's memory, in MB.
#define EDGEDAG_RESOURCE_MEMORY 3

// Resource: the replicas on a node.
#define EDGEDAG_RESOURCE_OPERATORS 4

// Resource: traffic on a link, in Mbit/s.
#define EDGEDAG_RESOURCE_BANDWIDTH 5

// Resource: traffic on a site's medium, in Mbit/s.
#define EDGEDAG_RESOURCE_MEDIUM 6

// Resource: a replica's time, where 1 is all of it.
#define EDGEDAG_RESOURCE_BUSY 7

// Resource: a pin that is not kept.
#define EDGEDAG_RESOURCE_PIN 8

// Resource: tags that the node lacks.
#define EDGEDAG_RESOURCE_TAGS 9

// Resource: a route that does not exist.
#define EDGEDAG_RESOURCE_ROUTE 10

// Resource: the slowest path to an operator against its deadline, in milliseconds.
#define EDGEDAG_RESOURCE_DEADLINE 11

// Resource: replicas that are not with the operator `to`.
#define EDGEDAG_RESOURCE_TOGETHER 12

// Resource: replicas that are with the operator `to`.
#define EDGEDAG_RESOURCE_APART 13

// Resource: the sites that an operator must be at, against those that it is at.
#define EDGEDAG_RESOURCE_SITES 14

// Resource: replicas that are not on the one node that a rule demands for two operators.
#define EDGEDAG_RESOURCE_SAME_WORKER 15

// Resource: a source's messages that await their ack.
#define EDGEDAG_RESOURCE_PENDING 16

// Resource: an operator's replicas at the site that has most of them.
#define EDGEDAG_RESOURCE_PER_SITE 17

// Resource: what a node draws, in watts.
#define EDGEDAG_RESOURCE_WATTS 18

// Resource: a node's counted resource of the number `to`.
#define EDGEDAG_RESOURCE_COUNTED 19

// Resource: the mean latency against `max_mean_ms`.
#define EDGEDAG_RESOURCE_MEAN 20

// Resource: a standby that keeps all limits after the loss of a node or a site.
#define EDGEDAG_RESOURCE_STANDBY 21

// The replicas that may move of their own accord. Only a move that is tried breaks this.
#define EDGEDAG_RESOURCE_MOVES 22

// A running operator's staying where it is. Only a move that is tried breaks this.
#define EDGEDAG_RESOURCE_FROZEN 23

// Goal: the mean latency, with sinks weighted by their priority.
#define EDGEDAG_GOAL_MEAN 0

// Goal: the time at which the last sink finishes.
#define EDGEDAG_GOAL_SLOWEST_PATH 1

// Goal: the simulated 95th percentile.
#define EDGEDAG_GOAL_P95 2

// Goal: the simulated 99th percentile.
#define EDGEDAG_GOAL_P99 3

// Goal: the price of an hour.
#define EDGEDAG_GOAL_MONEY 4

// Goal: the number of nodes in use.
#define EDGEDAG_GOAL_NODES 5

// Goal: the watts that the nodes in use draw.
#define EDGEDAG_GOAL_ENERGY 6

// Rule: each replica of either operator is on a node with a replica of the other.
#define EDGEDAG_RULE_TOGETHER 0

// Rule: no node has a replica of both, or for one operator, two of its replicas.
#define EDGEDAG_RULE_APART 1

// Rule: all replicas of both operators are on one node.
#define EDGEDAG_RULE_SAME_WORKER 2

// Scenario: the cluster is as described.
#define EDGEDAG_SUPPOSE_NOTHING 0

// Scenario: a node runs nothing any more.
#define EDGEDAG_SUPPOSE_LOST 1

// Scenario: a node, a site or a link has twice as much of one resource.
#define EDGEDAG_SUPPOSE_DOUBLED 2

// Survive: the plan needs no standbys.
#define EDGEDAG_SURVIVE_NOTHING 0

// Survive: the loss of any one node.
#define EDGEDAG_SURVIVE_NODE 1

// Survive: the loss of all the nodes of any one site.
#define EDGEDAG_SURVIVE_SITE 2

// Status: no plan is better than the one found. This is proven.
#define EDGEDAG_STATUS_OPTIMAL 1

// Status: a plan was found.
#define EDGEDAG_STATUS_FEASIBLE 2

// Status: the time ran out before a plan was found.
#define EDGEDAG_STATUS_OUT_OF_TIME 3

// Status: the search came to its own end without a plan. One may still exist.
#define EDGEDAG_STATUS_NONE_FOUND 4

// Status: no plan exists. This is proven.
#define EDGEDAG_STATUS_INFEASIBLE 5

// A problem and the job on it. It lives at the start of your workspace.
typedef struct edgedag_engine edgedag_engine;

// A problem that is edited in place, and the plan that runs. It lives at the start of your workspace.
typedef struct edgedag_live edgedag_live;

// `EDGEDAG_OK`, or one of the `EDGEDAG_ERROR_` codes.
typedef int32_t edgedag_result;

// Upper bounds on a problem, and on what is done with it.
typedef struct edgedag_sizes {
  // `sizeof(edgedag_sizes)`.
  uint32_t size;
  // Nodes.
  uint32_t nodes;
  // Sites.
  uint32_t sites;
  // Links.
  uint32_t links;
  // Operators.
  uint32_t operators;
  // Replicas beyond the first of each operator.
  uint32_t extra_replicas;
  // Streams.
  uint32_t streams;
  // Pairs of an operator and a node that it is pinned to.
  uint32_t pins;
  // An `EDGEDAG_MODEL_`. Room for the queued model is room for both.
  uint32_t model;
  // Operators that pass no data on. Each has its own statistics in a simulation.
  uint32_t sinks;
  // Simulated messages in flight or queued at once, plus one for each input of each replica of a
  // join. 0 leaves no room to simulate: then search with `skip_simulation`.
  uint32_t messages;
  // 1 leaves no room for tables of every replica on every node: then search with `compact`.
  uint32_t compact;
  // 1 makes room for the operators' fields from `work_cv` on, and for speed-ups.
  uint32_t dynamics;
} edgedag_sizes;

// The limits that the nodes of a site share. Each defaults to no limit.
typedef struct edgedag_site {
  // `sizeof(edgedag_site)`.
  uint32_t size;
  // Must be 0.
  uint32_t reserved;
  // All traffic into it.
  double bandwidth_in_mbps;
  // All traffic out of it.
  double bandwidth_out_mbps;
  // All network traffic of its nodes together.
  double medium_mbps;
  // Traffic of others, which is taken off each of these limits.
  double used_mbps;
} edgedag_site;

// A machine.
typedef struct edgedag_node {
  // `sizeof(edgedag_node)`.
  uint32_t size;
  // Default 1.
  uint32_t cores;
  // Default no limit. `EDGEDAG_NONE` allows none.
  uint32_t max_operators;
  // Its site, or `EDGEDAG_NONE`. In a problem without sites, 0 is none too.
  uint32_t site;
  // The speed of one core.
  double mips;
  // The speed of its downlink.
  double bandwidth_in_mbps;
  // The speed of its uplink.
  double bandwidth_out_mbps;
  // The delay of its downlink.
  double latency_in_ms;
  // The delay of its uplink.
  double latency_out_ms;
  // Default no limit.
  double memory_mb;
  // CPU that others take.
  double used_mips;
  // Memory that others take.
  double used_memory_mb;
  // Incoming traffic of others.
  double used_in_mbps;
  // Outgoing traffic of others.
  double used_out_mbps;
  // What it offers, one bit a tag.
  uint64_t tags;
} edgedag_node;

// A connection. It serves both directions unless the reverse is given too.
typedef struct edgedag_link {
  // `sizeof(edgedag_link)`.
  uint32_t size;
  // 1 if `from` and `to` are sites, 0 if they are nodes.
  uint32_t between_sites;
  // One end.
  uint32_t from;
  // The other end.
  uint32_t to;
  // Its delay, one way.
  double latency_ms;
  // Default no limit.
  double bandwidth_mbps;
  // 1 keeps it out of chains of links, so that it serves only the two sites that it joins.
  uint32_t no_transit;
  // Must be 0.
  uint32_t reserved;
  // Traffic of others, in each direction that it serves.
  double used_mbps;
} edgedag_link;

// A step of the application.
typedef struct edgedag_operator {
  // `sizeof(edgedag_operator)`.
  uint32_t size;
  // Default 1.
  uint32_t replicas;
  // Messages that a firing takes (`in`). Default 1.
  uint32_t inputs;
  // An `EDGEDAG_ARRIVALS_`.
  uint32_t arrivals;
  // An `EDGEDAG_ROUTING_`.
  uint32_t routing;
  // 1 if a firing needs its inputs from every incoming stream.
  uint32_t join;
  // 1 for a fixed endpoint that is never deployed.
  uint32_t external;
  // Must be 0.
  uint32_t reserved;
  // Makes it a source.
  double rate_per_s;
  // Millions of instructions for one firing.
  double instructions_m;
  // More for each message that it takes.
  double instructions_per_input_m;
  // Waiting in a firing.
  double blocking_ms;
  // Messages that a firing emits (`out`). Default 1.
  double outputs;
  // Makes it fire on a timer.
  double window_ms;
  // The size of what it emits.
  double message_bytes;
  // The memory of each replica.
  double memory_mb;
  // What its nodes must offer, one bit a tag.
  uint64_t tags;
  // The standard deviation of a firing's work and blocking, over their mean. This field and the
  // later ones need `dynamics` in `edgedag_sizes`.
  double work_cv;
  // The same, for the size of the data that it emits.
  double size_cv;
  // The messages that a source makes at once. Default 1.
  double burst;
  // Makes a time window fire this often.
  double slide_ms;
  // How long after its end a window waits for late messages.
  double lag_ms;
  // Makes a window fire only at the watermarks, which come this often.
  double watermark_ms;
  // Makes a count window fire after every so many messages.
  uint64_t slide;
} edgedag_operator;

// Messages from one operator to another.
typedef struct edgedag_stream {
  // `sizeof(edgedag_stream)`.
  uint32_t size;
  // The sender.
  uint32_t from;
  // The receiver.
  uint32_t to;
  // An `EDGEDAG_GROUPING_`.
  uint32_t grouping;
  // Default 1.
  double weight;
  // Default the sender's.
  double message_bytes;
  // Makes it a control stream.
  double control_rate_per_s;
  // Under `EDGEDAG_GROUPING_FIELDS`, the fraction of its messages that have the hottest key.
  double skew;
} edgedag_stream;

// What the stream engine adds, under the queued model.
typedef struct edgedag_runtime {
  // `sizeof(edgedag_runtime)`.
  uint32_t size;
  // Must be 0.
  uint32_t reserved;
  // Added to a hop between nodes.
  double hop_ms;
  // Added to a hop within a node.
  double local_hop_ms;
  // Added to each message on the network.
  double frame_bytes;
  // Added to each node in use.
  double worker_memory_mb;
} edgedag_runtime;

// The settings of a planner.
typedef struct edgedag_policy {
  // `sizeof(edgedag_policy)`.
  uint32_t size;
  // An `EDGEDAG_GOAL_`.
  uint32_t goal;
  // The most voluntary moves. Default no limit. `EDGEDAG_NONE` allows none.
  uint32_t max_moves;
  // The most rules that will be added. Default 256.
  uint32_t rules;
  // For a percentile, simulated messages in flight or queued at once. Default 4096.
  uint32_t messages;
  // Must be 0.
  uint32_t reserved;
  // The fraction of every core, link and replica to keep free.
  double headroom;
  // Nothing moves of its own accord to gain less than this fraction. Default 0.02.
  double min_gain;
  // How long the next plan is expected to run. Default 3600.
  double horizon_s;
  // How long all replicas on a node pause when it gains or loses one.
  double restart_s;
  // The number of counted resources, at most 64.
  uint32_t resources;
  // The most scenarios that will be added, at most 32.
  uint32_t scenarios;
  // The most factors that all of those will have together.
  uint32_t factors;
  // The most applications that will be added.
  uint32_t applications;
  // The most running applications that may be stopped to admit more important ones.
  uint32_t max_evictions;
  // An `EDGEDAG_SURVIVE_`.
  uint32_t survive;
  // The most that the goal mean may come to, whatever the goal is. Default no limit.
  double max_mean_ms;
} edgedag_policy;

// Returns which fraction of the time allowed has passed. It must make no call on the handle.
typedef float (*edgedag_clock)(void *context);

// The demand on one resource.
typedef struct edgedag_usage {
  // `sizeof(edgedag_usage)`.
  uint32_t size;
  // An `EDGEDAG_SUBJECT_`.
  uint32_t subject;
  // The node, site, operator or stream.
  uint32_t index;
  // Which of the operator's replicas.
  uint32_t replica;
  // Where a link or a missing route starts, or the node of a replica.
  uint32_t from;
  // Where a link or a missing route ends, the other operator of a rule, or a counted resource.
  uint32_t to;
  // An `EDGEDAG_RESOURCE_`.
  uint32_t resource;
  // 1 if the limit is broken.
  uint32_t broken;
  // What the placement needs.
  double needed;
  // What there is, less what others use. Infinite where there is no limit.
  double available;
  // The scenario in which this is so, or `EDGEDAG_NONE` for the problem as it is stated.
  uint32_t scenario;
  // 0.
  uint32_t reserved;
} edgedag_usage;

// How to search.
typedef struct edgedag_search_options {
  // `sizeof(edgedag_search_options)`.
  uint32_t size;
  // An `EDGEDAG_ALGORITHM_`.
  uint32_t algorithm;
  // Decides every random draw. Default 1.
  uint64_t seed;
  // The moves to price. The default suits the problem's size.
  uint64_t evaluations;
  // 1 to trust the closed form, and never simulate the finalists.
  uint32_t skip_simulation;
  // 1 to leave where it is all that the starting placement places.
  uint32_t keep;
  // The site for `EDGEDAG_ALGORITHM_CLOUD`.
  uint32_t cloud_site;
  // The size of the pack under `EDGEDAG_ALGORITHM_GWO`. Default 70.
  uint32_t wolves;
  // 1 to do without tables of every replica on every node, as the library for bare metal must.
  // There is then no branch and bound, and the lower bound is loose.
  uint32_t compact;
  // Must be 0.
  uint32_t reserved;
} edgedag_search_options;

// How to simulate.
typedef struct edgedag_simulation_options {
  // `sizeof(edgedag_simulation_options)`.
  uint32_t size;
  // Must be 0.
  uint32_t reserved;
  // Decides every random draw. Default 1.
  uint64_t seed;
  // The event budget. Default 20 million.
  uint64_t events;
  // It ends once the mean's 95% confidence interval is within this fraction. Default 0.01.
  double precision;
} edgedag_simulation_options;

// What is known about a placement.
typedef struct edgedag_plan {
  // `sizeof(edgedag_plan)`.
  uint32_t size;
  // 1 if it breaks no limit.
  uint32_t feasible;
  // 1 if a search has proven it optimal or, if it is not feasible, that no placement is.
  uint32_t proven;
  // 0.
  uint32_t reserved;
  // The closed form that the search minimises. Infinite if a stream has no route.
  double cost_ms;
  // No feasible plan costs less. 0 unless it comes from a search.
  double lower_bound_ms;
  // Moves that the search has priced.
  uint64_t evaluations;
} edgedag_plan;

// Simulated end-to-end latency.
typedef struct edgedag_latency {
  // `sizeof(edgedag_latency)`.
  uint32_t size;
  // 1 if the run reached its precision, 0 if not yet or if its event budget ended it.
  uint32_t converged;
  // Events simulated.
  uint64_t events;
  // The mean.
  double mean_ms;
  // Half the width of the mean's 95% confidence interval. Infinite with too little data.
  double ci95_ms;
  // The median.
  double p50_ms;
  // The 95th percentile.
  double p95_ms;
  // The 99th percentile.
  double p99_ms;
  // Of the mean over all sinks: computing and blocking.
  double running_ms;
  // Of the mean over all sinks: waiting for a replica, a core or a link.
  double waiting_ms;
  // Of the mean over all sinks: being sent and in flight.
  double wire_ms;
  // Of the mean over all sinks: waiting in windows and joins.
  double windows_ms;
} edgedag_latency;

// Names a thing for as long as it exists. No id is given out twice, also not after a rollback.
typedef uint32_t edgedag_id;

// What would mend a broken limit.
typedef struct edgedag_advice {
  // `sizeof(edgedag_advice)`.
  uint32_t size;
  // 0.
  uint32_t reserved;
  // No plan needs less. It is 0 if nothing is known.
  double lower_bound;
  // The limit at which this plan would hold, or for a saturated operator, the replicas that it takes.
  // It is infinite if nothing is known.
  double nearest;
} edgedag_advice;

// One key of one thing that is part of a conflict.
typedef struct edgedag_limit {
  // `sizeof(edgedag_limit)`.
  uint32_t size;
  // Whose key it is.
  edgedag_id thing;
  // For "max_moves", the fewest with which a plan was found. Otherwise it is infinite.
  double nearest;
  // Its name, terminated.
  char key[40];
} edgedag_limit;

// What is known about the plan that a planner has found.
typedef struct edgedag_outcome {
  // `sizeof(edgedag_outcome)`.
  uint32_t size;
  // 1 if it breaks no limit, rule or deadline.
  uint32_t feasible;
  // 1 if it is proven best for the goal or, if it is not feasible, that no plan is.
  uint32_t proven;
  // The length of its placement.
  uint32_t replicas;
  // The goal's figure.
  double value;
  // The same with only the forced moves. Infinite if that is not feasible, or nothing runs.
  double value_before;
  // Moves and whole placements priced.
  uint64_t evaluations;
  // The figure that the goal mean would have, in which sinks count by their "priority".
  double mean_ms;
  // An `EDGEDAG_STATUS_`: what is known about placing all that was asked.
  uint32_t status;
  // The applications that the plan leaves out. `feasible` and the figures are about the others.
  uint32_t left_out;
  // No feasible plan has a lower cost.
  double lower_bound_ms;
} edgedag_outcome;

// A replica that starts, stops or goes to another node.
typedef struct edgedag_move {
  // `sizeof(edgedag_move)`.
  uint32_t size;
  // Its operator.
  uint32_t operator_index;
  // Its number among the operator's replicas.
  uint32_t replica;
  // Where it runs now, or `EDGEDAG_NONE`.
  uint32_t from;
  // Where it will run, or `EDGEDAG_NONE` if it is removed.
  uint32_t to;
  // 1 if it could not have stayed as it was.
  uint32_t forced;
  // How long it pauses.
  double interruption_s;
} edgedag_move;

// The most that a live scheduler holds at once. A field that is 0 leaves no room, but for `bytes`.
typedef struct edgedag_capacity {
  // `sizeof(edgedag_capacity)`.
  uint32_t size;
  // Nodes.
  uint32_t nodes;
  // Sites.
  uint32_t sites;
  // Links.
  uint32_t links;
  // Operators.
  uint32_t operators;
  // Replicas beyond the first of each operator.
  uint32_t extra_replicas;
  // Streams.
  uint32_t streams;
  // Pairs of an operator and a node that it is pinned to.
  uint32_t pins;
  // Operators that "together" and "apart" name, and streams with "same_worker".
  uint32_t rules;
  // Counted resources, at most 64.
  uint32_t resources;
  // Applications.
  uint32_t applications;
  // Scenarios, at most 32.
  uint32_t scenarios;
  // The factors of all scenarios.
  uint32_t factors;
  // Simulated messages in flight or queued at once. Only a percentile as the goal needs any.
  uint32_t messages;
  // 1 for tables of every replica on every node. Searches then take longer to start, but can prove
  // a plan best or a problem infeasible, and do better with many replicas.
  uint32_t tables;
  // For the names and the keys of all things, and for their old values until a commit. Each thing takes
  // its record as postcard has it, and 3 more, or up to 7 as ids grow. While bytes are applied, each
  // link or named thing in them takes 4 more. The default is ample for the other fields.
  uint32_t bytes;
} edgedag_capacity;

// Why the last call failed.
typedef struct edgedag_error {
  // `sizeof(edgedag_error)`.
  uint32_t size;
  // What the call returned.
  edgedag_result code;
  // An `EDGEDAG_SUBJECT_`, or 0 if it is about nothing in particular.
  uint32_t subject;
  // Which one.
  uint32_t index;
  // The bytes of workspace, or the length of array, that would do. For a simulation that
  // outgrew its workspace it is an estimate.
  uint64_t needed;
  // The least allowed value.
  double min;
  // The greatest allowed value.
  double max;
  // The key of the figure at fault, terminated.
  char key[40];
} edgedag_error;

// What is asked of one operator.
typedef struct edgedag_wish {
  // `sizeof(edgedag_wish)`.
  uint32_t size;
  // Lets the planner pick from this many replicas up to the operator's `replicas`.
  uint32_t min_replicas;
  // Its replicas must be at this many different sites, or more.
  uint32_t min_sites;
  // Must be 0.
  uint32_t reserved;
  // What each replica takes along when it moves.
  double state_mb;
  // The longest that the slowest path to it may take. Default no limit.
  double deadline_ms;
  // For a sink: at 1, its own mean counts as much as the mean over all sinks.
  double priority;
  // For a source: the most messages that may await their ack, over all replicas. Default no limit.
  double max_pending;
} edgedag_wish;

// The call succeeded.
#define EDGEDAG_OK 0

// A pointer is null.
#define EDGEDAG_ERROR_NULL 1

// The workspace is not aligned to 8 bytes, or another pointer not to its type.
#define EDGEDAG_ERROR_MISALIGNED 2

// The workspace is too short. `needed` has the size to try. If `key` is "messages", adding `min` to that
// field of the sizes gives it.
#define EDGEDAG_ERROR_WORKSPACE_TOO_SMALL 3

// The handle did not come from `edgedag_init`, or its workspace has been moved.
#define EDGEDAG_ERROR_BAD_HANDLE 4

// The call does not fit what the handle is doing.
#define EDGEDAG_ERROR_OUT_OF_ORDER 5

// A struct's `size` is wrong, or it uses fields of a newer version.
#define EDGEDAG_ERROR_STRUCT_SIZE 6

// A field or an argument has none of the values defined for it.
#define EDGEDAG_ERROR_UNKNOWN_VALUE 7

// A number is outside its range, or is NaN. `key`, `min` and `max` say more.
#define EDGEDAG_ERROR_OUT_OF_RANGE 8

// An index refers to something that was not added, or an id to nothing that exists.
#define EDGEDAG_ERROR_BAD_INDEX 9

// More things than were announced, or than the engine takes. `key` and `max` say more.
#define EDGEDAG_ERROR_TOO_MANY 10

// An array has the wrong length. `needed` has the right one.
#define EDGEDAG_ERROR_LENGTH 11

// A link is given twice in one direction.
#define EDGEDAG_ERROR_DUPLICATE_LINK 20

// A link or a control stream leads back to where it starts.
#define EDGEDAG_ERROR_SELF_LOOP 21

// Sites are linked, but a node has no site.
#define EDGEDAG_ERROR_MISSING_SITE 22

// The problem has no nodes.
#define EDGEDAG_ERROR_NO_NODES 23

// No operator has a rate.
#define EDGEDAG_ERROR_NO_SOURCE 24

// An operator has no rate, and nothing feeds it.
#define EDGEDAG_ERROR_UNFED 25

// An operator that gets data is given a rate.
#define EDGEDAG_ERROR_NOT_A_SOURCE 26

// An external operator is not pinned.
#define EDGEDAG_ERROR_UNPINNED_EXTERNAL 27

// The data streams form a cycle. `index` is an operator on it.
#define EDGEDAG_ERROR_CYCLE 28

// Rates, loads or times are too extreme to compute.
#define EDGEDAG_ERROR_OVERFLOW 29

// The cloud baseline's site has no nodes.
#define EDGEDAG_ERROR_NO_CLOUD 30

// `edgedag_load` has loaded the problem, but it has ranges, deadlines, rules or other demands that a
// plain search would ignore. Go on with `edgedag_start_planner` and `edgedag_load_demands`.
#define EDGEDAG_ERROR_NEEDS_PLANNER 31

// A stream leads from one application to another.
#define EDGEDAG_ERROR_CROSSING 32

// It needs a feature that this library was built without. `key` has its name.
#define EDGEDAG_ERROR_ABSENT_FEATURE 33

// Another thing of that kind has the name.
#define EDGEDAG_ERROR_DUPLICATE_NAME 34

// An operator is pinned, and none of its nodes is left. `index` is its id.
#define EDGEDAG_ERROR_STRANDED 35

// The placement cannot keep up, so it has no latency. `edgedag_read_usage` says what saturates.
#define EDGEDAG_ERROR_SATURATED 40

// The search has no plan yet, or nothing has reached the sink yet.
#define EDGEDAG_ERROR_NO_RESULT 41

// The bytes are not an EdgeDAG postcard file of the kind expected.
#define EDGEDAG_ERROR_WRONG_FORMAT 50

// The bytes are cut short or damaged.
#define EDGEDAG_ERROR_CHECKSUM 51

// The bytes were written by a newer version.
#define EDGEDAG_ERROR_NEWER_FORMAT 52

// The checksum matches, but the bytes break the rules of the format.
#define EDGEDAG_ERROR_MALFORMED 53

// The plan was made for another problem.
#define EDGEDAG_ERROR_FOREIGN_PLAN 54

// The library found a bug in itself. The handle is empty again. Please report it.
#define EDGEDAG_ERROR_INTERNAL 99

// The thing whose keys say what each search is asked, such as "goal" and "max_moves".
#define EDGEDAG_SETTINGS 1

// The thing whose keys are the stream engine's overheads, such as "hop_ms".
#define EDGEDAG_RUNTIME 2

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// A static text for a result code, also for one that this version does not know.
const char *edgedag_message(edgedag_result result);

// Starts a new description, dropping any problem that the handle had. Add sites, nodes, links,
// operators, pins and streams, each after what it refers to, and then call `edgedag_finish`.
edgedag_result edgedag_begin(struct edgedag_engine *engine, const struct edgedag_sizes *sizes);

// Adds sites. In this and the like calls, the first element's `size` stands for all, and if an
// element is refused, those before it stay added.
edgedag_result edgedag_add_sites(struct edgedag_engine *engine,
                                 const struct edgedag_site *sites,
                                 size_t count);

// Adds nodes.
edgedag_result edgedag_add_nodes(struct edgedag_engine *engine,
                                 const struct edgedag_node *nodes,
                                 size_t count);

// Adds links.
edgedag_result edgedag_add_links(struct edgedag_engine *engine,
                                 const struct edgedag_link *links,
                                 size_t count);

// Adds operators.
edgedag_result edgedag_add_operators(struct edgedag_engine *engine,
                                     const struct edgedag_operator *operators,
                                     size_t count);

// Adds streams.
edgedag_result edgedag_add_streams(struct edgedag_engine *engine,
                                   const struct edgedag_stream *streams,
                                   size_t count);

// Adds a node to the only ones on which an operator may run.
edgedag_result edgedag_add_pin(struct edgedag_engine *engine,
                               uint32_t operator_index,
                               uint32_t node);

// Makes an operator run `factor` times as fast on a node that has the tag of bit number `tag`. Of up to
// eight, the largest counts. It needs `dynamics` in `edgedag_sizes`.
edgedag_result edgedag_add_speedup(struct edgedag_engine *engine,
                                   uint32_t operator_index,
                                   uint32_t tag,
                                   double factor);

// Sets the stream engine's overheads, before `edgedag_finish`.
edgedag_result edgedag_set_runtime(struct edgedag_engine *engine,
                                   const struct edgedag_runtime *runtime);

// Checks the description as a whole and prices it under an `EDGEDAG_MODEL_`. If it is refused,
// more may be added and this tried again.
edgedag_result edgedag_finish(struct edgedag_engine *engine, uint32_t model);

// Where an operator's replicas stand in a placement. With `EDGEDAG_NONE`, `count` is the length
// of a whole placement. `first` may be null.
edgedag_result edgedag_replicas(struct edgedag_engine *engine,
                                uint32_t operator_index,
                                size_t *first,
                                size_t *count);

// Changes the rate of a source. In this and the like calls, a refused change leaves the problem
// as it was.
edgedag_result edgedag_set_rate(struct edgedag_engine *engine, uint32_t source, double rate_per_s);

// Replaces all the figures of a node.
edgedag_result edgedag_set_node(struct edgedag_engine *engine,
                                uint32_t index,
                                const struct edgedag_node *node);

// Replaces the limits of a site.
edgedag_result edgedag_set_site(struct edgedag_engine *engine,
                                uint32_t index,
                                const struct edgedag_site *site);

// Replaces the figures of the link that has the same ends.
edgedag_result edgedag_set_link(struct edgedag_engine *engine, const struct edgedag_link *link);

// Prices the problem under another `EDGEDAG_MODEL_`.
edgedag_result edgedag_set_model(struct edgedag_engine *engine, uint32_t model);

// Bare-metal builds only: you define this. It is called if the library finds a bug in itself,
// with the place in its source. `file` is not terminated. It must not return.
extern void edgedag_fault(const char *file, size_t file_length, uint32_t line);

// Sets the fields of `policy` that make room, to what `edgedag_load_demands` will need for these bytes.
edgedag_result edgedag_measure_demands(const uint8_t *bytes,
                                       size_t length,
                                       struct edgedag_policy *policy);

// Sets how much a node has of a counted resource. Those are numbered up to the policy's `resources`.
edgedag_result edgedag_set_offer(struct edgedag_engine *engine,
                                 uint32_t node,
                                 uint32_t resource,
                                 double amount);

// Sets how much of a counted resource each replica of an operator takes.
edgedag_result edgedag_set_take(struct edgedag_engine *engine,
                                uint32_t operator_index,
                                uint32_t resource,
                                double amount);

// Adds a scenario in which the plan must hold too. Its `weight` in the goal is against 1 for the problem
// as it is stated.
edgedag_result edgedag_add_scenario(struct edgedag_engine *engine,
                                    double weight);

// Multiplies a figure in one scenario. `what` is an `EDGEDAG_SCALE_`, which says what `one` and `other` are.
edgedag_result edgedag_scale(struct edgedag_engine *engine,
                             uint32_t scenario,
                             uint32_t what,
                             uint32_t one,
                             uint32_t other,
                             double factor);

// Adds an application. A higher `priority` is more important.
edgedag_result edgedag_add_application(struct edgedag_engine *engine, double priority);

// Makes an operator a part of an application. One that is part of none is always placed.
edgedag_result edgedag_set_application(struct edgedag_engine *engine,
                                       uint32_t operator_index,
                                       uint32_t application);

// What an application that is left out lacks: the first limit that the least bad plan with it breaks. That
// takes a search, which `clock` ends as in `edgedag_run_planner`. If there is none, the `subject` is 0.
edgedag_result edgedag_read_lack(struct edgedag_engine *engine,
                                 uint32_t application,
                                 edgedag_clock clock,
                                 void *context,
                                 struct edgedag_usage *lack);

// Says where the running plan's standbys put an operator's replicas. Those nodes are tried first.
edgedag_result edgedag_set_standby(struct edgedag_engine *engine,
                                   uint32_t operator_index,
                                   const uint32_t *standby,
                                   size_t count);

// For each replica of the plan that the planner holds, where it goes if its node or its site is lost. That
// is `EDGEDAG_NONE` where the loss is excused, and for all replicas unless the policy has `survive`.
edgedag_result edgedag_read_standby(struct edgedag_engine *engine,
                                    uint32_t *standby,
                                    size_t replicas);

// Starts a search. `options` may be null. `start` is a running placement to refine, in which
// `EDGEDAG_NONE` marks replicas that run nowhere; for none, pass null and 0.
edgedag_result edgedag_start_search(struct edgedag_engine *engine,
                                    const struct edgedag_search_options *options,
                                    const uint32_t *start,
                                    size_t count);

// Starts a simulation of a placement. `options` may be null. If the placement is saturated, the
// job becomes a check of it.
edgedag_result edgedag_start_simulation(struct edgedag_engine *engine,
                                        const struct edgedag_simulation_options *options,
                                        const uint32_t *placement,
                                        size_t count);

// Prices a placement and checks its limits. `edgedag_read_usage` then has the details.
edgedag_result edgedag_check(struct edgedag_engine *engine,
                             const uint32_t *placement,
                             size_t count,
                             struct edgedag_plan *plan);

// Does about `budget` units of the search, the simulation or the planner's search, and sets `done` to 1 once it is over.
// A unit is one term of the cost, one event or one message. A step overshoots by at most the
// pricing of a few whole placements, or without `compact`, a few looks at each replica on each
// node. How a job is cut into steps never changes its result.
edgedag_result edgedag_step(struct edgedag_engine *engine,
                            uint64_t budget,
                            uint32_t *done);

// Steps the job to its end.
edgedag_result edgedag_run(struct edgedag_engine *engine);

// The search's best plan so far, feasible or else least bad. It may be read between steps. A planner's
// plan can be read once its search is over.
edgedag_result edgedag_read_best(struct edgedag_engine *engine,
                                 uint32_t *placement,
                                 size_t count,
                                 struct edgedag_plan *plan);

// The simulation's latency so far at one sink, or over all with `EDGEDAG_NONE`.
edgedag_result edgedag_read_latency(struct edgedag_engine *engine,
                                    uint32_t sink,
                                    struct edgedag_latency *latency);

// Lists what the checked, simulated or planned placement needs of each resource, or with `only_broken` 1,
// its violations. It skips the first `skip`, writes up to `capacity`, and sets `total` to the number
// in all. Only the first element's `size` need be set. With `capacity` 0, `usage` may be null.
edgedag_result edgedag_read_usage(struct edgedag_engine *engine,
                                  uint32_t only_broken,
                                  size_t skip,
                                  struct edgedag_usage *usage,
                                  size_t capacity,
                                  size_t *total);

// The most messages that one of an operator's replicas has held so far in the simulation, in its
// window, its queue and its firing, and their size.
edgedag_result edgedag_read_buffer(struct edgedag_engine *engine,
                                   uint32_t operator_index,
                                   uint32_t *messages,
                                   double *bytes);

// Adds a thing of an `EDGEDAG_KIND_` that connects nothing, with no keys yet. `name` is UTF-8 and is
// copied. It must be unique within its kind, or null.
edgedag_result edgedag_live_add(struct edgedag_live *live,
                                uint32_t kind,
                                const char *name,
                                edgedag_id *id);

// Adds a thing of an `EDGEDAG_KIND_` that connects two others. Its "amount" or "factor" starts at 1.
edgedag_result edgedag_live_connect(struct edgedag_live *live,
                                    uint32_t kind,
                                    edgedag_id from,
                                    edgedag_id to,
                                    edgedag_id *id);

// Removes a thing with its connections, a site with its nodes, and an application with its operators.
// It also drops out of all pins, tags and rules.
edgedag_result edgedag_live_remove(struct edgedag_live *live,
                                   edgedag_id id);

// Gives a number to a key, by its name in a problem file. 0 means 0, a flag is 0 or 1, and a choice is
// the value of its `EDGEDAG_` constant.
edgedag_result edgedag_live_set(struct edgedag_live *live,
                                edgedag_id id,
                                const char *key,
                                double value);

// Gives a key the things that it names: one for "site" or "application", and any number for "nodes",
// "tags", "together" or "apart".
edgedag_result edgedag_live_set_ids(struct edgedag_live *live,
                                    edgedag_id id,
                                    const char *key,
                                    const edgedag_id *ids,
                                    size_t count);

// Takes a key's value away, so that its default holds. For a limit, that is no limit.
edgedag_result edgedag_live_unset(struct edgedag_live *live, edgedag_id id, const char *key);

// Says where an operator's replicas run now, if that is not where the last commit put them. A node that
// is gone is `EDGEDAG_NONE`. This is a fact, which no rollback undoes.
edgedag_result edgedag_live_set_running(struct edgedag_live *live,
                                        edgedag_id operator_id,
                                        const edgedag_id *nodes,
                                        size_t count);

// Makes the edits that lead to the problem in `bytes`, or those of the change in them. A thing with the
// same name, or a connection with the same ends, keeps its id and goes on running. If the bytes say what
// runs, that counts as `edgedag_live_set_running` does, and no rollback undoes it.
edgedag_result edgedag_live_apply(struct edgedag_live *live,
                                  const uint8_t *bytes,
                                  size_t length);

// The number that a key was given. If it has none, the result is `EDGEDAG_ERROR_NO_RESULT`.
edgedag_result edgedag_live_get(struct edgedag_live *live,
                                edgedag_id id,
                                const char *key,
                                double *value);

// The things that a key names. Here and in the like calls, up to `capacity` are written, and `total` is
// set to the number in all.
edgedag_result edgedag_live_get_ids(struct edgedag_live *live,
                                    edgedag_id id,
                                    const char *key,
                                    edgedag_id *ids,
                                    size_t capacity,
                                    size_t *total);

// The things of an `EDGEDAG_KIND_`, in the order in which they were added.
edgedag_result edgedag_live_list(struct edgedag_live *live,
                                 uint32_t kind,
                                 edgedag_id *ids,
                                 size_t capacity,
                                 size_t *total);

// The thing of an `EDGEDAG_KIND_` that has this name, or `EDGEDAG_NONE`.
edgedag_result edgedag_live_find(struct edgedag_live *live,
                                 uint32_t kind,
                                 const char *name,
                                 edgedag_id *id);

// A thing's name, which may be empty. With `whole` 1, it is as a sentence has it, such as "node gate"
// or "stream camera -> detect".
edgedag_result edgedag_live_name(struct edgedag_live *live,
                                 edgedag_id id,
                                 uint32_t whole,
                                 char *text,
                                 size_t capacity,
                                 size_t *length);

// Puts a usage of the plan into words. For a broken limit, the sentence and `advice`, which may be null,
// also say what would mend it.
edgedag_result edgedag_live_explain(struct edgedag_live *live,
                                    const struct edgedag_usage *usage,
                                    struct edgedag_advice *advice,
                                    char *text,
                                    size_t capacity,
                                    size_t *length);

// Why a replica is not on another node: what it would add there to the goal's figure, with all else as it
// is, and a limit that it would break. If there is none, the limit's `subject` is 0.
edgedag_result edgedag_live_try_move(struct edgedag_live *live,
                                     edgedag_id operator_id,
                                     uint32_t replica,
                                     edgedag_id node,
                                     double *change,
                                     struct edgedag_usage *limit);

// What an application that the plan leaves out lacks, as in `edgedag_read_lack`.
edgedag_result edgedag_live_read_lack(struct edgedag_live *live,
                                      edgedag_id application,
                                      edgedag_clock clock,
                                      void *context,
                                      struct edgedag_usage *lack);

// Finds limits that together leave no plan, though one was found without any one of them. That takes
// dozens of searches, in `memory` of twice `edgedag_live_size`. `status` is an `EDGEDAG_STATUS_` for those
// limits: if it is out of time, some are missing, and if it is feasible, there is no conflict.
edgedag_result edgedag_live_find_conflict(struct edgedag_live *live,
                                          void *memory,
                                          size_t bytes,
                                          edgedag_clock clock,
                                          void *context,
                                          uint32_t *status,
                                          struct edgedag_limit *limits,
                                          size_t capacity,
                                          size_t *total);

// Simulates the plan to the end, in `memory`. If that is too short, the error's `needed` has a size to try.
// `options` may be null.
edgedag_result edgedag_live_simulate(struct edgedag_live *live,
                                     const struct edgedag_simulation_options *options,
                                     void *memory,
                                     size_t bytes,
                                     struct edgedag_latency *latency);

// What is known about the plan that was found.
edgedag_result edgedag_live_read_outcome(struct edgedag_live *live,
                                         struct edgedag_outcome *outcome);

// The node of each of an operator's replicas in the plan that was found, or while there is none, in the
// one that runs. With `standby` 1, it is where each goes if its node is lost. Either may be `EDGEDAG_NONE`.
edgedag_result edgedag_live_read_placement(struct edgedag_live *live,
                                           edgedag_id operator_id,
                                           uint32_t standby,
                                           edgedag_id *nodes,
                                           size_t capacity,
                                           size_t *total);

// Lists the replicas that start, stop or move, in the manner of `edgedag_read_usage` and with ids for
// indexes. The operators that you have removed are not among them.
edgedag_result edgedag_live_read_moves(struct edgedag_live *live,
                                       size_t skip,
                                       struct edgedag_move *moves,
                                       size_t capacity,
                                       size_t *total);

// Lists what the plan needs of each limit, with those that it breaks last, or with `only_broken` 1, only
// those. That is as in `edgedag_read_usage`, with ids for indexes.
edgedag_result edgedag_live_read_usage(struct edgedag_live *live,
                                       uint32_t only_broken,
                                       size_t skip,
                                       struct edgedag_usage *usage,
                                       size_t capacity,
                                       size_t *total);

// Writes an `EDGEDAG_ENCODE_` as postcard bytes, and sets `length`. If `capacity` is too small, the error's
// `needed` has the length.
edgedag_result edgedag_live_encode(struct edgedag_live *live,
                                   uint32_t what,
                                   uint8_t *buffer,
                                   size_t capacity,
                                   size_t *length);

// The bytes of a workspace that is enough for any problem within `capacity`, and for any call on it.
edgedag_result edgedag_live_size(const struct edgedag_capacity *capacity,
                                 size_t *bytes);

// Raises the fields of `capacity` to what the problem in `bytes` needs.
edgedag_result edgedag_live_measure(const uint8_t *bytes,
                                    size_t length,
                                    struct edgedag_capacity *capacity);

// Makes a live scheduler with nothing in it. `workspace` must be aligned to 8 bytes, and all of it is
// cleared. If it is shorter than `edgedag_live_size` says, a search or a reading may be refused.
edgedag_result edgedag_live_init(void *workspace,
                                 size_t bytes,
                                 const struct edgedag_capacity *capacity,
                                 struct edgedag_live **live);

// Makes `live` hold all that `other` does: the things with their ids, what runs, and the edits that can
// be rolled back. That is how a scheduler moves to a larger workspace. A plan that was found stays behind.
edgedag_result edgedag_live_copy(struct edgedag_live *live,
                                 struct edgedag_live *other);

// The details of the last call on this handle that failed. `index` is the id of the thing at fault, or
// `EDGEDAG_NONE`, and `subject` is 0.
edgedag_result edgedag_live_last_error(struct edgedag_live *live,
                                       struct edgedag_error *error);

// The same as a sentence, with your own names. Here and in the like calls, `text` gets as much as fits,
// terminated, and `length`, unless it is null, is set to that of the whole.
edgedag_result edgedag_live_error_text(struct edgedag_live *live,
                                       char *text,
                                       size_t capacity,
                                       size_t *length);

// Does about `budget` units of a search from the plan that runs, and sets `done` to 1 once it has a plan.
// The first call after an edit, a commit or a rollback begins the search. `time_used` is the fraction of
// your time that has passed, by which the search paces itself: at 1 it ends with what it has, though
// setting up still takes its steps. If that stays 0, the plan depends on neither the machine nor the
// budget. Until `done`, edits are out of order.
edgedag_result edgedag_live_step(struct edgedag_live *live,
                                 uint64_t budget,
                                 float time_used,
                                 uint32_t *done);

// Steps to the end, with the time that `clock` gives. Without a clock, the search ends by itself.
edgedag_result edgedag_live_solve(struct edgedag_live *live, edgedag_clock clock, void *context);

// Keeps all edits. If a plan has been found since the last of them, it is the one that runs from now on,
// feasible or not.
edgedag_result edgedag_live_commit(struct edgedag_live *live);

// Undoes all edits since the last commit, and ends any search. What was removed has its id again.
edgedag_result edgedag_live_rollback(struct edgedag_live *live);

// The bytes that `edgedag_start_planner` needs for the handle's problem.
edgedag_result edgedag_planner_size(struct edgedag_engine *engine,
                                    const struct edgedag_search_options *options,
                                    const struct edgedag_policy *policy,
                                    size_t *bytes);

// Makes a planner the job. It takes each operator's `replicas` as the most that it may have. It
// lives in `memory`, which must be aligned to 8 bytes and left alone until the job ends. `options`
// and `policy` may be null.
edgedag_result edgedag_start_planner(struct edgedag_engine *engine,
                                     const struct edgedag_search_options *options,
                                     const struct edgedag_policy *policy,
                                     void *memory,
                                     size_t bytes);

// Tells the planner all the wishes, prices, rules, resources, applications and scenarios in
// the bytes that were loaded.
edgedag_result edgedag_load_demands(struct edgedag_engine *engine,
                                    const uint8_t *bytes,
                                    size_t length);

// Sets what is asked of an operator.
edgedag_result edgedag_set_wish(struct edgedag_engine *engine,
                                uint32_t operator_index,
                                const struct edgedag_wish *wish);

// Sets one of an operator's numeric requirements by the name of its key in a problem file, such as
// "deadline_ms". It reaches keys that `edgedag_wish` lacks. A `value` of 0 takes the requirement away.
edgedag_result edgedag_set_requirement(struct edgedag_engine *engine,
                                       uint32_t operator_index,
                                       const char *key,
                                       double value);

// Sets what a node costs for each hour in use.
edgedag_result edgedag_set_node_price(struct edgedag_engine *engine,
                                      uint32_t node,
                                      double cost_per_hour);

// Sets the watts that a node in use draws with no load and at full CPU, and the most that it may
// draw. A `busy_watts` of 0 stands for `idle_watts`, and a `max_watts` of 0 for no limit.
edgedag_result edgedag_set_node_power(struct edgedag_engine *engine,
                                      uint32_t node,
                                      double idle_watts,
                                      double busy_watts,
                                      double max_watts);

// Sets what a gigabyte costs on the link that has the same ends.
edgedag_result edgedag_set_link_price(struct edgedag_engine *engine,
                                      const struct edgedag_link *link,
                                      double cost_per_gb);

// Adds an `EDGEDAG_RULE_` between two operators.
edgedag_result edgedag_add_rule(struct edgedag_engine *engine,
                                uint32_t rule,
                                uint32_t one,
                                uint32_t other);

// Says where an operator's replicas run now, with `EDGEDAG_NONE` for a node that is gone. Once this
// has been called, an operator for which it has not is new.
edgedag_result edgedag_set_running(struct edgedag_engine *engine,
                                   uint32_t operator_index,
                                   const uint32_t *running,
                                   size_t count);

// Makes the planner suppose an `EDGEDAG_SUPPOSE_`. `what` names the node or the resource as
// `edgedag_read_usage` would, and may be null for `EDGEDAG_SUPPOSE_NOTHING`.
edgedag_result edgedag_suppose(struct edgedag_engine *engine,
                               uint32_t kind,
                               const struct edgedag_usage *what);

// Searches for the best plan, which the planner then holds. It ends early once `clock`, which may be
// null, returns 1. `edgedag_step` does the same in steps, and until that is over, the planner's calls are
// out of order.
edgedag_result edgedag_run_planner(struct edgedag_engine *engine,
                                   edgedag_clock clock,
                                   void *context,
                                   struct edgedag_outcome *outcome);

// Makes a given plan the one that the planner holds: a count for each operator, and a placement.
edgedag_result edgedag_adopt(struct edgedag_engine *engine,
                             const uint32_t *counts,
                             size_t operators,
                             const uint32_t *placement,
                             size_t replicas);

// The plan that the planner holds: a count for each operator, and a placement of that many replicas.
// The operators of an application that is left out have a count of 0.
edgedag_result edgedag_read_layout(struct edgedag_engine *engine,
                                   uint32_t *counts,
                                   size_t operators,
                                   uint32_t *placement,
                                   size_t replicas);

// Lists how that plan differs from the running one, in the manner of `edgedag_read_usage`.
edgedag_result edgedag_read_moves(struct edgedag_engine *engine,
                                  size_t skip,
                                  struct edgedag_move *moves,
                                  size_t capacity,
                                  size_t *total);

// Lists the limits, rules and deadlines that that plan breaks, in the manner of `edgedag_read_usage`.
edgedag_result edgedag_read_violations(struct edgedag_engine *engine,
                                       size_t skip,
                                       struct edgedag_usage *violations,
                                       size_t capacity,
                                       size_t *total);

// The greatest factor on all rates under which that plan breaks nothing, and what breaks past it.
// If nothing does, the factor is infinite and the limit's `subject` is 0.
edgedag_result edgedag_read_growth(struct edgedag_engine *engine,
                                   double *factor,
                                   struct edgedag_usage *limit);

// The library's version, such as "0.1.0".
const char *edgedag_version(void);

// The bytes of a workspace that is enough for any problem within `sizes`, and for any job on it.
edgedag_result edgedag_workspace_size(const struct edgedag_sizes *sizes, size_t *bytes);

// Makes an empty handle in `workspace`, which must be aligned to 8 bytes and at least
// `EDGEDAG_HANDLE_SIZE` long. It clears all `bytes`. Go on with `edgedag_begin` or `edgedag_load`.
edgedag_result edgedag_init(void *workspace, size_t bytes, struct edgedag_engine **engine);

// The details of the last call on this handle that failed.
edgedag_result edgedag_last_error(struct edgedag_engine *engine, struct edgedag_error *error);

// Sets the counts in `sizes` from a problem's bytes, with every operator counted as a sink. It
// leaves `model` and `messages` as you set them.
edgedag_result edgedag_measure(const uint8_t *bytes, size_t length, struct edgedag_sizes *sizes);

// Replaces the handle's problem with the one in `bytes`, priced under an `EDGEDAG_MODEL_`. Damaged
// bytes, or too many for the workspace, leave the old problem in place. A problem that is itself
// at fault leaves none.
edgedag_result edgedag_load(struct edgedag_engine *engine,
                            const uint8_t *bytes,
                            size_t length,
                            uint32_t model);

// Finds the name of a node, a site or an operator in a problem's bytes; `subject` is an
// `EDGEDAG_SUBJECT_`. `name` points into `bytes`, is UTF-8, and is not terminated. Each call checks
// all the bytes.
edgedag_result edgedag_name(const uint8_t *bytes,
                            size_t length,
                            uint32_t subject,
                            uint32_t index,
                            const char **name,
                            size_t *name_length);

// Reads a plan's placement for the handle's problem. With that problem's bytes, a plan that has
// names is matched by name; `problem` may be null. On failure `placement` holds nothing useful.
edgedag_result edgedag_decode_plan(struct edgedag_engine *engine,
                                   const uint8_t *plan,
                                   size_t plan_length,
                                   const uint8_t *problem,
                                   size_t problem_length,
                                   uint32_t *placement,
                                   size_t count);

// Writes the checked, simulated or planned placement as a plan, and sets `length`. If `capacity` is too
// small, the error's `needed` has the length. `edgedag simulate` reads the result.
edgedag_result edgedag_encode_plan(struct edgedag_engine *engine,
                                   uint8_t *buffer,
                                   size_t capacity,
                                   size_t *length);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* EDGEDAG_H */
