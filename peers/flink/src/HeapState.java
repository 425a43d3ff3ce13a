import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.state.KeyedStateStore;
import org.apache.flink.api.common.state.MapState;

/** Flink's keyed state as a plain hash map: no cluster and no serialising, which can only favour Flink. */
final class HeapState<K, V> implements MapState<K, V> {
    private static final List<HeapState<?, ?>> ALL = new ArrayList<>();

    /** A shared buffer asks its store for map states and nothing else. */
    static final KeyedStateStore STORE = (KeyedStateStore) Proxy.newProxyInstance(
            HeapState.class.getClassLoader(),
            new Class<?>[] {KeyedStateStore.class},
            (store, method, arguments) -> new HeapState<>());

    private final Map<K, V> map = new HashMap<>();

    private HeapState() {
        ALL.add(this);
    }

    /** Stands in for Flink's switch to a key that it has not seen. */
    static void nextKey() {
        ALL.forEach(HeapState::clear);
    }

    @Override public V get(K key) { return map.get(key); }
    @Override public void put(K key, V value) { map.put(key, value); }
    @Override public void putAll(Map<K, V> more) { map.putAll(more); }
    @Override public void remove(K key) { map.remove(key); }
    @Override public boolean contains(K key) { return map.containsKey(key); }
    @Override public Iterable<Map.Entry<K, V>> entries() { return map.entrySet(); }
    @Override public Iterable<K> keys() { return map.keySet(); }
    @Override public Iterable<V> values() { return map.values(); }
    @Override public Iterator<Map.Entry<K, V>> iterator() { return map.entrySet().iterator(); }
    @Override public boolean isEmpty() { return map.isEmpty(); }
    @Override public void clear() { map.clear(); }
}
