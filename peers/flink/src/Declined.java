/** The query or the stream needs something on which Flink and trendagg would not mean the same. */
final class Declined extends RuntimeException {
    Declined(String feature) {
        super(feature);
    }
}
