import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.Map;

/** The second of the two steps: one row's aggregates, over the matches that Flink builds. */
final class Totals {
    private final List<Query.Item> items;
    private final long[] terms;
    private final BigDecimal[] values;
    private long trends;

    Totals(List<Query.Item> items) {
        this.items = items;
        terms = new long[items.size()];
        values = new BigDecimal[items.size()];
    }

    void add(Map<String, List<Event>> match) {
        trends++;
        for (int place = 0; place < items.size(); place++) {
            Query.Item item = items.get(place);
            if (item.variable() == null) continue;
            for (Map.Entry<String, List<Event>> step : match.entrySet()) {
                if (!Patterns.variable(step.getKey()).equals(item.variable())) continue;
                for (Event event : step.getValue()) add(place, item, event);
            }
        }
    }

    private void add(int place, Query.Item item, Event event) {
        if (item.attribute() == null) {
            terms[place]++;
        } else if (event.values().get(item.attribute()) instanceof BigDecimal value) {
            BigDecimal old = values[place];
            values[place] = terms[place]++ == 0 ? value : switch (item.function()) {
                case "min" -> old.min(value);
                case "max" -> old.max(value);
                default -> old.add(value);
            };
        }
    }

    Object value(int place) {
        Query.Item item = items.get(place);
        if (item.function().equals("count")) return item.variable() == null ? trends : terms[place];
        if (values[place] == null || !item.function().equals("avg")) return values[place];
        return values[place].divide(BigDecimal.valueOf(terms[place]), MathContext.DECIMAL64);
    }
}
