package dev.edgedag.agent;

import com.google.gson.FieldNamingPolicy;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipException;

/**
 * The form of every note on the board: gzipped JSON, with a version. Gzip's checksum shows damage.
 */
public final class Notes {
  /** The version of all notes that this release writes. */
  public static final int VERSION = 1;

  /** ZooKeeper takes at most a mebibyte, and drops the connection of one who sends more. */
  public static final int MAX_PACKED = 900 << 10;

  private static final int MAX_UNPACKED = 16 << 20;

  private static final Gson JSON =
      new GsonBuilder()
          .disableHtmlEscaping()
          .setFieldNamingPolicy(FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES)
          .create();

  /** What every note has. */
  public static class Note {
    public int version = VERSION;

    /** A note of this release's version. */
    public Note() {}
  }

  /** A later release wrote the note. */
  public static final class TooNew extends IOException {
    private static final long serialVersionUID = 1;

    TooNew(int version) {
      super("its version " + version + " is newer than this EdgeDAG");
    }
  }

  private Notes() {}

  /** Fails if the note is over a limit. */
  public static byte[] pack(Note note, int most) throws IOException {
    byte[] text = JSON.toJson(note).getBytes(StandardCharsets.UTF_8);
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    try (OutputStream zipped = new GZIPOutputStream(packed)) {
      zipped.write(text);
    }
    check(text.length, MAX_UNPACKED);
    check(packed.size(), most);
    return packed.toByteArray();
  }

  /** Fails if the note is damaged, too new or over a limit. */
  public static <T extends Note> T unpack(byte[] packed, int most, Class<T> type)
      throws IOException {
    check(packed.length, most);
    ByteArrayOutputStream whole = new ByteArrayOutputStream();
    try (InputStream unzipped = new GZIPInputStream(new ByteArrayInputStream(packed))) {
      byte[] part = new byte[1 << 13];
      for (int length = unzipped.read(part); length >= 0; length = unzipped.read(part)) {
        whole.write(part, 0, length);
        check(whole.size(), MAX_UNPACKED);
      }
    } catch (EOFException | ZipException damage) {
      throw new IOException("it is damaged", damage);
    }
    String text = new String(whole.toByteArray(), StandardCharsets.UTF_8);
    int version = parse(text, Note.class).version;
    if (version > VERSION) {
      throw new TooNew(version);
    }
    return parse(text, type);
  }

  /** Reads JSON, whose keys have underscores. */
  public static <T> T parse(String text, Class<T> type) throws IOException {
    try {
      T value = JSON.fromJson(text, type);
      if (value != null) {
        return value;
      }
    } catch (RuntimeException malformed) {
      throw new IOException("it is malformed", malformed);
    }
    throw new IOException("it is empty");
  }

  private static void check(int bytes, int most) throws IOException {
    if (bytes > most) {
      throw new IOException("it is over the limit of " + (most >> 10) + " KiB");
    }
  }
}
