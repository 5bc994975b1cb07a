/**
 * Internal: the part of the autopilot that runs in supervisors, and what it shares with workers and
 * Nimbus. Nothing here is an API. It keeps to Java 8, as those may run on an older Java than
 * Nimbus.
 */
package dev.edgedag.agent;
