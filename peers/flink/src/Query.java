import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;

/** The part of the query language that Flink's patterns can say. */
final class Query {
    record Step(String type, String variable, boolean repeats, boolean negated) {}

    /** An aggregate, or with no function a grouping attribute. COUNT(*) has no variable. */
    record Item(String key, String function, String variable, String attribute) {}

    /** An attribute of a variable's event, or of the trend's next one; without a variable, a constant. */
    record Operand(String variable, boolean next, String attribute, Object constant) {
        Object of(Event earlier, Event later) {
            return variable == null ? constant : (next ? later : earlier).values().get(attribute);
        }
    }

    /** A comparison on one event, or on neighbours if there is a later variable. */
    record Condition(String earlier, String later, Operand left, String operator, Operand right) {
        boolean holds(Event earlier, Event later) {
            Object a = left.of(earlier, later);
            Object b = right.of(earlier, later);
            if (a == null || b == null) return false;
            if (operator.equals("=")) return a.equals(b);
            if (operator.equals("!=") || operator.equals("<>")) return !a.equals(b);
            if (!(a instanceof BigDecimal x && b instanceof BigDecimal y)) throw new Declined("ordering texts");
            int order = x.compareTo(y);
            return order == 0 ? operator.endsWith("=") : operator.startsWith(order < 0 ? "<" : ">");
        }
    }

    String name;
    final List<Item> items = new ArrayList<>();
    final List<Step> steps = new ArrayList<>();
    /** Whether the steps as a whole repeat, as in {@code (A+, B)+}. */
    boolean repeats;
    boolean contiguous;
    final List<String> equivalence = new ArrayList<>();
    final List<Condition> conditions = new ArrayList<>();
    final List<String> groups = new ArrayList<>();
    /** In nanoseconds. Without a deadline the span is negative, and without windows their size is zero. */
    long span = -1, size, slide, offset;
}
