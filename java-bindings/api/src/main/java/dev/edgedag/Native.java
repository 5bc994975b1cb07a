package dev.edgedag;

import com.google.gson.FieldNamingPolicy;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import java.nio.charset.StandardCharsets;

/** The engine's entry points. The native library links to this class by name. */
final class Native {
  static final Gson JSON = new GsonBuilder().serializeSpecialFloatingPointValues().create();

  /** Reads results, whose keys are in snake case. */
  static final Gson RESULTS =
      new GsonBuilder()
          .setFieldNamingPolicy(FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES)
          .create();

  private Native() {}

  static byte[] utf8(String text) {
    return text.getBytes(StandardCharsets.UTF_8);
  }

  static String text(byte[] utf8) {
    return new String(utf8, StandardCharsets.UTF_8);
  }

  static native long open(byte[] name, byte[] bytes);

  static native long openForReplacement(byte[] name, byte[] bytes, byte[] running);

  static native void close(long handle);

  static native byte[] write(long handle, int format);

  static native byte[] warnings(long handle);

  static native byte[] place(long handle, byte[] settings);

  static native byte[] frontier(long handle, byte[] settings, int maxPoints);

  static native byte[] examine(
      long handle, byte[] name, byte[] plan, byte[] settings, boolean whatIf);

  static native byte[] profile(byte[] given, byte[] log, long warmUpMs);

  static native byte[] document(byte[] name, byte[] bytes);

  static native byte[] storedPlan(byte[] name, byte[] bytes);
}
