import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Reads queries that trendagg has already checked, and declines at the first word that it does not expect. */
final class Parser {
    private static final Pattern TOKEN =
            Pattern.compile("--.*|'[^']*'|(?i:GROUP-BY)|\\d+(\\.\\d+)?|\\w+|[<>!]=|<>|\\S");
    private static final Set<String> CLAUSES =
            Set.of("return", "pattern", "semantics", "where", "group-by", "group", "span", "within", "not", "seq");

    private final List<String> tokens;
    private int at;

    private Parser(String text) {
        tokens = TOKEN.matcher(text).results().map(MatchResult::group).filter(t -> !t.startsWith("--")).toList();
    }

    static List<Query> parse(String text) {
        Parser parser = new Parser(text);
        List<Query> queries = new ArrayList<>();
        while (!parser.peek(0).isEmpty()) {
            queries.add(parser.query("q" + (queries.size() + 1)));
            parser.take(";");
        }
        return queries;
    }

    private Query query(String defaultName) {
        Query query = new Query();
        query.name = peek(1).equals(":") ? tokens.get((at += 2) - 2) : defaultName;
        if (take("return")) list(",", () -> query.items.add(item()));
        else query.items.add(new Query.Item("COUNT(*)", "count", null, null));
        expect("pattern");
        boolean bracketed = take("seq") | take("(");
        if (peek(0).equals("(")) throw unexpected();
        list(",", () -> query.steps.add(step()));
        if (bracketed) expect(")");
        query.repeats = bracketed && take("+");
        if (take("semantics") && !take("any")) {
            expect("contiguous");
            query.contiguous = true;
        }
        if (take("where")) list("and", () -> condition(query));
        if (take("group-by") || take("group") && take("by")) list(",", () -> group(query));
        if (take("span")) query.span = duration();
        if (take("within")) query.size = duration();
        query.slide = take("slide") ? duration() : query.size;
        if (take("offset")) query.offset = duration();
        return query;
    }

    private Query.Item item() {
        int start = at;
        String function = null, variable = null, attribute = name();
        if (take("(")) {
            function = attribute;
            variable = take("*") ? null : name();
            attribute = take(".") ? attribute() : null;
            expect(")");
        }
        String typed = String.join("", tokens.subList(start, at));
        if (take("as")) name();
        return new Query.Item(peek(-2).equals("as") ? tokens.get(at - 1) : typed, function, variable, attribute);
    }

    private Query.Step step() {
        boolean negated = take("not");
        String type = name();
        String variable = isName() && !peek(1).equals(":") ? name() : type;
        return new Query.Step(type, variable, take("+"), negated);
    }

    private void group(Query query) {
        String typed = tokens.get(at), attribute = attribute();
        query.groups.add(attribute);
        if (query.items.stream().noneMatch(item -> item.function() == null && item.attribute().equals(attribute))) {
            query.items.add(new Query.Item(typed, null, null, attribute));
        }
    }

    private void condition(Query query) {
        if (take("[")) {
            list(",", () -> query.equivalence.add(attribute()));
            expect("]");
            return;
        }
        Query.Operand left = operand();
        if (!peek(0).matches("[<>]=?|!?=|<>")) throw unexpected();
        String operator = tokens.get(at++), earlier = null, later = null;
        Query.Operand right = operand();
        for (Query.Operand operand : List.of(left, right)) {
            if (operand.next()) later = same(later, operand.variable());
            else if (operand.variable() != null) earlier = same(earlier, operand.variable());
        }
        if (earlier == null) throw new Declined("a condition on no event of its own");
        query.conditions.add(new Query.Condition(earlier, later, left, operator, right));
    }

    private static String same(String known, String variable) {
        if (known != null && !known.equals(variable)) throw new Declined("a pair condition");
        return variable;
    }

    private Query.Operand operand() {
        if (peek(0).matches("'.*'")) {
            String quoted = tokens.get(at++);
            return new Query.Operand(null, false, null, quoted.substring(1, quoted.length() - 1));
        } else if (peek(0).matches("\\d.*")) {
            return new Query.Operand(null, false, null, Event.value(tokens.get(at++)));
        }
        boolean next = take("next") && take("(");
        String variable = name();
        if (next) expect(")");
        expect(".");
        return new Query.Operand(variable, next, attribute(), null);
    }

    private String attribute() {
        if (peek(0).equals("time")) throw new Declined("the time as an attribute");
        return name();
    }

    private long duration() {
        BigDecimal count = new BigDecimal(tokens.get(at++));
        long unit = switch (peek(0)) {
            case "ns" -> 1L;
            case "us" -> 1_000L;
            case "ms" -> 1_000_000L;
            case "s", "sec", "second", "seconds" -> 1_000_000_000L;
            case "min", "minute", "minutes" -> 60_000_000_000L;
            case "h", "hour", "hours" -> 3_600_000_000_000L;
            case "d", "day", "days" -> 86_400_000_000_000L;
            default -> throw unexpected();
        };
        at++;
        return count.multiply(BigDecimal.valueOf(unit)).longValueExact();
    }

    private void list(String separator, Runnable element) {
        do element.run();
        while (take(separator));
    }

    private boolean isName() {
        return peek(0).matches("[a-z_]\\w*") && !CLAUSES.contains(peek(0));
    }

    private String name() {
        if (!isName()) throw unexpected();
        return Event.fold(tokens.get(at++));
    }

    private String peek(int ahead) {
        return at + ahead < tokens.size() ? Event.fold(tokens.get(at + ahead)) : "";
    }

    private boolean take(String word) {
        boolean found = peek(0).equals(word);
        if (found) at++;
        return found;
    }

    private void expect(String word) {
        if (!take(word)) throw unexpected();
    }

    private Declined unexpected() {
        return new Declined("`" + peek(0) + "` after `" + (at > 0 ? tokens.get(at - 1) : "") + "`");
    }
}
