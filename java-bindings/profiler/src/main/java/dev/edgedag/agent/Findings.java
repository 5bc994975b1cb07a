package dev.edgedag.agent;

import java.util.Map;
import java.util.TreeMap;

/** What one host has measured. Zero stands for a figure that is not known. */
public final class Findings extends Notes.Note {
  /** The way to another host. */
  public static final class Way {
    public double roundTripMs;
    public double mbps;

    /** Whether the last probe was held up for long. The bandwidth may then be from before that. */
    public boolean jammed;

    /** An unknown one. */
    public Way() {}
  }

  public double mips;
  public int cores;

  /** All traffic of the network interface that leads to the other hosts. */
  public double sentMbps;

  public double receivedMbps;

  /** By the other host's name. */
  public Map<String, Way> ways = new TreeMap<>();

  /** Why the last probe of a host failed, by its name. */
  public Map<String, String> faults = new TreeMap<>();

  /** Empty ones. */
  public Findings() {}
}
