//! `probe`, against a listener of our own on the loopback address.

use serde_json::Value;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::{Command, Stdio};

fn probe(args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_edgedag"));
    command.arg("probe").args(args.split(' '));
    command
}

#[test]
fn two_probes_describe_a_cluster() {
    let mut listener = probe("--listen 127.0.0.1:0 --name far --mips 1234 --for 60")
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut said = BufReader::new(listener.stderr.take().unwrap()).lines();
    let line = said.next().unwrap().unwrap();
    let address = line.split(' ').nth(2).unwrap();
    let output = probe(&format!("--peer {address} --name near --cpu-time 0.03 --link-time 0.05"))
        .output()
        .unwrap();
    listener.kill().unwrap();
    listener.wait().unwrap();
    let nodes = serde_json::from_slice::<Value>(&output.stdout).unwrap()["nodes"].take();
    assert_eq!(
        (&nodes[0]["name"], &nodes[1]["name"], &nodes[1]["mips"]),
        (&"near".into(), &"far".into(), &1234.into())
    );
    for (node, key) in [
        (0, "mips"),
        (0, "cores"),
        (0, "memory_mb"),
        (1, "latency_in_ms"),
        (1, "bandwidth_out_mbps"),
    ] {
        assert!(nodes[node][key].as_f64().unwrap() > 0.0, "{key} of {nodes}");
    }
}

#[test]
fn a_listener_ends_by_itself() {
    assert!(probe("--listen 127.0.0.1:0 --mips 1 --for 0.05").output().unwrap().status.success());
}

#[test]
fn a_peer_that_is_something_else_is_named() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let child = probe(&format!("--mips 1 --peer {}", server.local_addr().unwrap()))
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut stream, _) = server.accept().unwrap();
    stream.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n").unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("it is not `edgedag probe`"));
}
