package dev.edgedag;

/** Bad input. The message names the file, the place and the cause, one fault a line. */
public final class EdgeDagException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Makes one with this message. */
  public EdgeDagException(String message) {
    super(message);
  }
}
