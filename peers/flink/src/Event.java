import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/** One row of the events. Its time is in nanoseconds, and a value is null, a BigDecimal or a String. */
record Event(int line, long time, String type, Map<String, Object> values) {
    private static final Pattern NUMBER = Pattern.compile("-?(0|[1-9]\\d*)(\\.\\d+)?(e[-+]?\\d+)?");

    static List<Event> read(Path file) throws IOException {
        List<String> lines = Files.readAllLines(file);
        String[] names = fold(lines.get(0)).split(",", -1);
        List<Event> events = new ArrayList<>();
        for (String line : lines.subList(1, lines.size())) {
            if (line.contains("\"")) throw new Declined("quoted cells");
            String[] cells = line.split(",", -1);
            Map<String, Object> values = new HashMap<>();
            for (int column = 0; column < names.length; column++) {
                values.put(names[column], value(cells[column]));
            }
            long time = ((BigDecimal) values.get("time")).movePointRight(9).longValueExact();
            events.add(new Event(events.size(), time, fold(values.get("event").toString()), values));
        }
        return events;
    }

    static Object value(String cell) {
        if (cell.isEmpty()) return null;
        return NUMBER.matcher(cell).matches() ? new BigDecimal(cell).stripTrailingZeros() : cell;
    }

    static String fold(String name) {
        return name.toLowerCase(Locale.ROOT);
    }

    /** Flink hashes its events, and the line alone tells them apart. */
    @Override
    public int hashCode() {
        return line;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Event event && event.line == line;
    }
}
