import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.StreamReadFeature;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.serialization.AbstractDeserializationSchema;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.windowing.WindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.SlidingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.util.Collector;

/** Prints `+I[end, machine, count, average, max]` for each machine in each window. */
public class Windows {
  record Job(String brokers, String topic, Duration size, Duration every, Duration lateness) {}

  public static void main(String[] args) throws Exception {
    var job = new Job(args[2], args[3], seconds(args[4]), seconds(args[5]), seconds(args[6]));
    // Otherwise each line is a system call.
    System.setOut(new PrintStream(new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), 1 << 16)));
    Executors.newScheduledThreadPool(1).scheduleAtFixedRate(System.out::flush, 20, 20, TimeUnit.MILLISECONDS);
    var flink = StreamExecutionEnvironment.createLocalEnvironment(1, Configuration.fromMap(Map.of(
        "pipeline.object-reuse", "true",
        "pipeline.generic-types", "false",
        "state.backend.type", "hashmap",
        "execution.checkpointing.interval", "10s",
        "execution.checkpointing.dir", args[1],
        "rest.bind-address", "127.0.0.1",
        "jobmanager.bind-host", "127.0.0.1",
        "taskmanager.bind-host", "127.0.0.1",
        "taskmanager.host", "127.0.0.1")));
    if (args[0].equals("SQL")) sql(flink, job);
    else dataStream(flink, job);
  }

  static Duration seconds(String text) {
    return Duration.ofSeconds(Long.parseLong(text));
  }

  /** A window function in FROM is aggregated in slices. */
  static void sql(StreamExecutionEnvironment flink, Job job) throws Exception {
    var tables = StreamTableEnvironment.create(flink);
    tables.getConfig().set("table.local-time-zone", "UTC");
    tables.executeSql("""
        CREATE TABLE readings (machine STRING, `temp` DOUBLE, `at` BIGINT, event_time AS TO_TIMESTAMP_LTZ(`at`, 3),
          WATERMARK FOR event_time AS event_time - INTERVAL '%d' SECOND)
        WITH ('connector' = 'kafka', 'properties.bootstrap.servers' = '%s', 'topic' = '%s', 'format' = 'json',
          'scan.startup.mode' = 'earliest-offset', 'properties.max.poll.records' = '10000')"""
        .formatted(job.lateness.toSeconds(), job.brokers, job.topic));
    tables.executeSql("""
        CREATE TABLE results (window_end BIGINT, machine STRING, n BIGINT, average DOUBLE, most DOUBLE)
        WITH ('connector' = 'print')""");
    tables.executeSql("""
        INSERT INTO results
        SELECT TIMESTAMPDIFF(SECOND, TIMESTAMP '1970-01-01 00:00:00', window_end) * CAST(1000 AS BIGINT), machine,
          COUNT(*), AVG(`temp`), MAX(`temp`)
        FROM TABLE(HOP(TABLE readings, DESCRIPTOR(event_time), INTERVAL '%d' SECOND(3), INTERVAL '%d' SECOND(3)))
        WHERE `temp` > 20 GROUP BY window_start, window_end, machine"""
        .formatted(job.every.toSeconds(), job.size.toSeconds())).await();
  }

  /** Slices by hand, as tumbling windows. With one subtask every key is already in place, so nothing is shuffled. */
  static void dataStream(StreamExecutionEnvironment flink, Job job) throws Exception {
    var source = KafkaSource.<Reading>builder().setBootstrapServers(job.brokers).setTopics(job.topic)
        .setStartingOffsets(OffsetsInitializer.earliest()).setProperty("max.poll.records", "10000")
        .setValueOnlyDeserializer(new ReadingParser()).build();
    var watermarks = WatermarkStrategy.<Reading>forBoundedOutOfOrderness(job.lateness)
        .withTimestampAssigner((reading, stamp) -> reading.at);
    var warm = flink.fromSource(source, watermarks, "readings").filter(reading -> reading.temp > 20);
    DataStreamUtils.reinterpretAsKeyedStream(warm, reading -> reading.machine)
        .window(TumblingEventTimeWindows.of(job.every)).aggregate(new Slice())
        .keyBy(totals -> totals.machine)
        .window(SlidingEventTimeWindows.of(job.size, job.every)).reduce(Totals::plus, new Line())
        .print();
    flink.execute();
  }

  public static class Reading {
    public String machine;
    public double temp;
    public long at;
  }

  public static class Totals {
    public String machine;
    public long count;
    public double sum, max = Double.NEGATIVE_INFINITY;

    Totals plus(Totals other) {
      var both = new Totals();
      both.machine = machine;
      both.count = count + other.count;
      both.sum = sum + other.sum;
      both.max = Math.max(max, other.max);
      return both;
    }
  }

  static class ReadingParser extends AbstractDeserializationSchema<Reading> {
    static final JsonFactory JSON = JsonFactory.builder()
        .enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER).build();

    @Override
    public Reading deserialize(byte[] message) throws IOException {
      var reading = new Reading();
      try (JsonParser parser = JSON.createParser(message)) {
        parser.nextToken();
        for (String name; (name = parser.nextFieldName()) != null;) {
          parser.nextToken();
          switch (name) {
            case "machine" -> reading.machine = parser.getText();
            case "temp" -> reading.temp = parser.getDoubleValue();
            case "at" -> reading.at = parser.getLongValue();
            default -> parser.skipChildren();
          }
        }
      }
      return reading;
    }
  }

  static class Slice implements AggregateFunction<Reading, Totals, Totals> {
    @Override
    public Totals createAccumulator() {
      return new Totals();
    }

    @Override
    public Totals add(Reading reading, Totals totals) {
      totals.machine = reading.machine;
      totals.count++;
      totals.sum += reading.temp;
      totals.max = Math.max(totals.max, reading.temp);
      return totals;
    }

    @Override
    public Totals getResult(Totals totals) {
      return totals;
    }

    @Override
    public Totals merge(Totals one, Totals other) {
      return one.plus(other);
    }
  }

  static class Line implements WindowFunction<Totals, String, String, TimeWindow> {
    @Override
    public void apply(String machine, TimeWindow window, Iterable<Totals> reduced, Collector<String> out) {
      var totals = reduced.iterator().next();
      out.collect("+I[" + window.getEnd() + ", " + machine + ", " + totals.count + ", " + totals.sum / totals.count
          + ", " + totals.max + "]");
    }
  }
}
