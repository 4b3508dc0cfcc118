import java.io.File;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.MiniDFSCluster;

/** Runs HDFS on loopback. The arguments are a folder, the RPC port and the HTTP port. */
public class MiniCluster {
  public static void main(String[] arguments) throws Exception {
    Configuration settings = new Configuration();
    settings.setInt("dfs.replication", 1);
    settings.setInt("dfs.ls.limit", 16);
    settings.setInt("dfs.client.block.write.locateFollowingBlock.initial.delay.ms", 10);
    new MiniDFSCluster.Builder(settings, new File(arguments[0]))
        .nameNodePort(Integer.parseInt(arguments[1]))
        .nameNodeHttpPort(Integer.parseInt(arguments[2]))
        .build()
        .waitActive();
    Thread.currentThread().join();
  }
}
