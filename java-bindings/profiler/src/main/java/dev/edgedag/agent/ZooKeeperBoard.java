package dev.edgedag.agent;

import java.util.List;
import java.util.Map;
import org.apache.storm.Config;
import org.apache.storm.callback.DefaultWatcherCallBack;
import org.apache.storm.cluster.DaemonType;
import org.apache.storm.shade.org.apache.curator.framework.CuratorFramework;
import org.apache.storm.shade.org.apache.zookeeper.CreateMode;
import org.apache.storm.shade.org.apache.zookeeper.data.ACL;
import org.apache.storm.utils.ObjectReader;
import org.apache.storm.zookeeper.ClientZookeeper;

/** The board in Storm's own ZooKeeper, with the credentials and access rules that Storm uses. */
public final class ZooKeeperBoard implements Board {
  private final CuratorFramework client;
  private final List<ACL> access;

  /**
   * {@code local} is this machine's configuration, which says where ZooKeeper is. {@code own} has
   * the credentials, and for a worker is its topology's.
   */
  public ZooKeeperBoard(Map<String, Object> local, Map<String, Object> own, DaemonType type) {
    access = type.getDefaultZkAcls(own);
    client =
        ClientZookeeper.mkClient(
            own,
            ObjectReader.getStrings(local.get(Config.STORM_ZOOKEEPER_SERVERS)),
            local.get(Config.STORM_ZOOKEEPER_PORT),
            String.valueOf(local.get(Config.STORM_ZOOKEEPER_ROOT)),
            new DefaultWatcherCallBack(),
            own,
            type);
  }

  @Override
  public byte[] read(String path) {
    return ClientZookeeper.getData(client, path, false);
  }

  @Override
  public long write(String path, byte[] note, boolean isFleeting) {
    if (ClientZookeeper.existsNode(client, path, false)) {
      return ClientZookeeper.setData(client, path, note).getMtime();
    }
    ClientZookeeper.mkdirs(client, ClientZookeeper.parentPath(path), access);
    CreateMode mode = isFleeting ? CreateMode.EPHEMERAL : CreateMode.PERSISTENT;
    ClientZookeeper.createNode(client, path, note, mode, access);
    return 0;
  }

  @Override
  public List<String> names(String folder) {
    return ClientZookeeper.existsNode(client, folder, false)
        ? ClientZookeeper.getChildren(client, folder, false)
        : null;
  }

  @Override
  public void delete(String path) {
    ClientZookeeper.deleteNode(client, path);
  }

  @Override
  public void close() {
    client.close();
  }
}
