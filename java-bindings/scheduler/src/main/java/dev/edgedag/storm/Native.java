package dev.edgedag.storm;

import com.google.gson.FieldNamingPolicy;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import dev.edgedag.NativeLibrary;
import java.nio.charset.StandardCharsets;

/** The engine's entry points for the scheduler alone. The library links to this class by name. */
final class Native {
  private static final Gson JSON =
      new GsonBuilder()
          .serializeSpecialFloatingPointValues()
          .setFieldNamingPolicy(FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES)
          .create();

  private Native() {}

  /** The UTF-8 of a value as JSON. */
  static byte[] json(Object value) {
    return JSON.toJson(value).getBytes(StandardCharsets.UTF_8);
  }

  /** The file that a setting holds, whether as its text or as nested maps and lists. */
  static byte[] file(Object setting) {
    return setting instanceof String text ? text.getBytes(StandardCharsets.UTF_8) : json(setting);
  }

  static <T> T modelOf(Object facts, Class<T> type) {
    NativeLibrary.load();
    return parse(model(json(facts)), type);
  }

  static <T> T readPlan(String name, byte[] bytes, Class<T> type) {
    NativeLibrary.load();
    return parse(storedPlan(name.getBytes(StandardCharsets.UTF_8), bytes), type);
  }

  private static <T> T parse(byte[] json, Class<T> type) {
    return JSON.fromJson(new String(json, StandardCharsets.UTF_8), type);
  }

  private static native byte[] model(byte[] facts);

  private static native byte[] storedPlan(byte[] name, byte[] bytes);
}
