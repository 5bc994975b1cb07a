package dev.edgedag.profiler;

import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.serializers.DefaultSerializers.CollectionsEmptyMapSerializer;
import java.util.Collections;
import org.apache.storm.serialization.IKryoDecorator;

/**
 * Internal: lets metrics, and so records, cross workers. Storm puts an empty map into each data
 * point and does not register its class. A decorator comes after the user's registrations, so their
 * numbers, which stored state depends on, stay as they are.
 */
public final class MetricsDecorator implements IKryoDecorator {
  /** Storm calls this. */
  public MetricsDecorator() {}

  @Override
  public void decorate(Kryo kryo) {
    Class<?> emptyMap = Collections.emptyMap().getClass();
    if (kryo.getClassResolver().getRegistration(emptyMap) == null) {
      kryo.register(emptyMap, new CollectionsEmptyMapSerializer());
    }
  }
}
