import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;

/** The most heap that Flink's state keeps alive: what a full collection frees once the state is let go. */
final class Footprint {
    /** Collections stop once they have taken this long, since a stream can have very many partitions. */
    private static final long BUDGET_NANOS = 300_000_000;

    long peakBytes;
    long spentNanos;

    /** To be called at the end of a partition, when its state is largest. */
    void sample(Runnable release) {
        if (spentNanos > BUDGET_NANOS) return;
        long started = System.nanoTime(), held = live();
        release.run();
        peakBytes = Math.max(peakBytes, held - live());
        spentNanos += System.nanoTime() - started;
    }

    private static long live() {
        var pools = ManagementFactory.getMemoryPoolMXBeans();
        System.gc();
        long bytes = 0;
        for (MemoryPoolMXBean pool : pools) {
            if (pool.getType() == MemoryType.HEAP) bytes += pool.getCollectionUsage().getUsed();
        }
        return bytes;
    }
}
