"""Samovar's driver: it gets Spark SQL over a socket, and answers with lines.

A line is a row (a JSON array), a heading (a JSON object), or after "!" a note or an error for the log.
"""
import json
import os
import re
import shutil
import signal
import socket
import sys
import threading
import time
import zipfile
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession

FOLDER = Path(sys.argv[1])
FAILURE = re.compile(r"\[USER_RAISED_EXCEPTION\] samovar-failure (\d+) (.*?) SQLSTATE: P0001", re.S)
PIECE_BYTES = 500_000
MAX_RESULT_BYTES = 256 * 2**20
NOTE_SECONDS = 10
GRACE_SECONDS = 3
JVM_PID = os.getppid()
# What the printed SQL means depends on these.
FIXED = {
    "spark.sql.ansi.enabled": "true",
    "spark.sql.ansi.enforceReservedKeywords": "false",
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.variable.substitute": "false",
    "spark.sql.legacy.timeParserPolicy": "CORRECTED",
    "spark.sql.legacy.statisticalAggregate": "false",
    "spark.sql.groupByAliases": "false",
    "spark.sql.lateralColumnAlias.enableImplicitResolution": "false",
}

link = socket.socket(socket.AF_UNIX)
sending = threading.Lock()
work, has_work = {}, threading.Event()


def send(*lines):
    with sending:
        link.sendall("".join(f"{line}\n" for line in lines).encode())


def tell(**message):
    send("!" + json.dumps(message))


def follow_samovar():
    """Takes the work, and ends the application when Samovar has gone."""
    try:
        link.connect(str(FOLDER / "socket"))
        with link.makefile(encoding="utf-8") as lines:
            work.update(json.loads(lines.readline()))
            has_work.set()
            lines.read()
    finally:
        end_application()


def end_application():
    """A JVM that is short of memory may never end by itself. Samovar gave the application a process group of its own."""
    try:
        deadline = time.monotonic() + GRACE_SECONDS
        if os.getpgid(JVM_PID) == os.getpgrp():
            os.kill(JVM_PID, signal.SIGTERM)
        while os.getppid() == JVM_PID and time.monotonic() < deadline:
            time.sleep(0.1)
    finally:
        for folder in (work.get("staging", FOLDER), FOLDER):
            shutil.rmtree(folder, ignore_errors=True)
        os.killpg(0, signal.SIGKILL)


def class_loader(spark):
    return spark._jsparkSession.sharedState().jarClassLoader()


def register(spark, name, returns, java_class="samovar.Call"):
    function = class_loader(spark).loadClass(java_class).newInstance()
    spark._jsparkSession.udf().register(name, function, spark._jvm.org.apache.spark.sql.types.DataType.fromDDL(returns))


def add_functions(spark):
    """Compiles the Java beside this file, and sends it to the workers."""
    jvm, gateway = spark._jvm, spark.sparkContext._gateway
    files = jvm.org.codehaus.commons.compiler.util.resource
    sources = sorted(Path(__file__).parent.glob("*.java"))
    resources = gateway.new_array(files.Resource, len(sources))
    for i, source in enumerate(sources):
        resources[i] = files.StringResource(f"samovar/{source.name}", source.read_text())
    classes, compiler = files.MapResourceCreator(), jvm.org.codehaus.janino.Compiler()
    compiler.setIClassLoader(jvm.org.codehaus.janino.ClassLoaderIClassLoader(jvm.Thread.currentThread().getContextClassLoader()))
    compiler.setClassFileCreator(classes)
    compiler.setTargetVersion(8)
    compiler.compile(resources)
    with zipfile.ZipFile(FOLDER / "samovar.jar", "w") as jar:
        for name, code in classes.getMap().items():
            jar.writestr(name, code)
    spark.sql("ADD JAR samovar.jar")
    for name in ("string", "bigint", "double", "boolean", "binary"):
        register(spark, f"samovar_{name}", name)
    register(spark, "samovar_failure", "string", "samovar.Call$Failure")
    spark.udf.registerJavaUDAF("samovar_sum", "samovar.DecimalSum")


def require(spark, name, what):
    try:
        class_loader(spark).loadClass(name)
    except Exception:
        raise RuntimeError(f'It lacks {what}; add that to "jars" in the spark connection') from None


def read(spark, source):
    if "sql" in source:
        return spark.read.format("jdbc").options(**source["options"], query=source["sql"]).load()
    if work["isShared"]:
        return spark.read.text(re.sub(r"[*?\[\]{}\\]", r"\\\g<0>", "file:" + source["path"]))
    jvm, path = spark._jvm, source["path"]
    slices = 1 + os.path.getsize(path) // 4_000_000
    lines = spark.sparkContext._jsc.parallelize(jvm.java.nio.file.Files.readAllLines(jvm.java.io.File(path).toPath()), slices)
    return DataFrame(spark._jsparkSession.createDataset(lines.rdd(), jvm.org.apache.spark.sql.Encoders.STRING()).toDF(), spark)


def answer(spark, now, rows_of):
    """Gives the lines for one run of the views: every output's count, then the rows that are wanted."""
    kept = []
    try:
        for source in work["sources"]:
            read(spark, source).createOrReplaceTempView(source["view"])
        for view in work["views"]:
            frame = spark.sql(view["sql"], args={"now": now} if ":now" in view["sql"] else None)
            if view["kept"]:
                kept.append(frame.persist())
            frame.createOrReplaceTempView(view["name"])
        outputs = work["outputs"]
        each_row = " UNION ALL ".join(f"SELECT {i} AS i FROM {output['view']}" for i, output in enumerate(outputs))
        counts = dict(spark.sql(f"SELECT i, count(*) FROM ({each_row}) GROUP BY i").collect())
        yield json.dumps({"counts": [counts.get(i, 0) for i in range(len(outputs))]})
        for i, output in enumerate(outputs):
            if "lines" in output and i in counts:
                yield json.dumps({"output": i})
                yield from (row[0] for row in rows_of(spark.sql(output["lines"])))
    except Exception as error:
        failure = FAILURE.search(str(error))
        if not failure:
            raise
        yield json.dumps({"failed": {"step": int(failure[1]), "message": failure[2]}})
    finally:
        for frame in reversed(kept):
            frame.unpersist()


def note_progress(spark):
    tracker = spark.sparkContext.statusTracker()
    while True:
        time.sleep(NOTE_SECONDS)
        for stage in filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds())):
            tell(note=f"Spark has done {stage.numCompletedTasks} of {stage.numTasks} tasks in stage {stage.stageId}")


def run_once(spark):
    threading.Thread(target=note_progress, args=[spark], daemon=True).start()
    lines = []
    for line in answer(spark, work["now"], DataFrame.toLocalIterator):
        lines.append(line)
        if len(lines) == 4096 or line[0] == "{":
            send(*lines)
            lines.clear()
    send(*lines, '{"done": true}')


def run_stream(spark, stream):
    """Samovar takes a result and its offsets together, so they are written together, and only from here."""
    require(spark, "org.apache.spark.sql.kafka010.KafkaSourceProvider", "Kafka's connector, spark-sql-kafka-0-10")
    jvm, checkpoint, offsets = spark._jvm, FOLDER / "checkpoint", stream["offsets"]
    kafka, properties = jvm.org.apache.kafka, jvm.java.util.Properties()
    properties.putAll(stream["properties"])
    serializers = kafka.common.serialization
    producer = kafka.clients.producer.KafkaProducer(properties, serializers.StringSerializer(), serializers.ByteArraySerializer())
    pieces = 0

    def on_batch(records, number):
        nonlocal pieces
        records.createOrReplaceTempView("records")
        reached = (checkpoint / "offsets" / str(number)).read_text().splitlines()[-1]
        lines = answer(records.sparkSession, str(time.time_ns() // 10**6 * 1000), DataFrame.collect)
        result = "\n".join([json.dumps({"offsets": json.loads(reached)}), *lines]).encode()
        if len(result) > MAX_RESULT_BYTES:
            raise RuntimeError('A batch gave over 256 MB of rows; lower "maxBatchRows" in the spark connection')
        for at in range(0, len(result), PIECE_BYTES):
            key = f"{stream['name']} {pieces} {'more' if at + PIECE_BYTES < len(result) else 'last'}"
            producer.send(kafka.clients.producer.ProducerRecord(stream["returnTopic"], 0, key, result[at:at + PIECE_BYTES])).get()
            pieces += 1
        send("{}")

    query = spark.readStream.format("kafka").options(
        **{f"kafka.{key}": value for key, value in {**stream["properties"], "isolation.level": "read_committed"}.items()},
        assign=json.dumps({topic: [int(partition) for partition in offsets[topic]] for topic in offsets}),
        startingOffsets=json.dumps(offsets),
        maxOffsetsPerTrigger=stream["maxRows"],
        includeHeaders=True,
    ).load().writeStream.foreachBatch(on_batch).option("checkpointLocation", checkpoint.as_uri())
    query.trigger(processingTime=f"{stream['ms']} milliseconds").start().awaitTermination()


def cause_of(error):
    """The last line that names an exception, without the stack traces around it."""
    text = str(error) or repr(error)
    named = re.findall(r"^(?:Caused by)?:? ?[\w.$]+(?:Exception|Error): (.+)", text, re.M)
    return (named[-1] if named else text.splitlines()[0])[:1000]


def main():
    threading.Thread(target=follow_samovar, daemon=True).start()
    try:
        spark = SparkSession.builder.config(map=FIXED).getOrCreate()
        if int(spark.version.split(".")[0]) < 4:
            raise RuntimeError(f"Spark 4 or later is needed, but this is {spark.version}")
        tell(note=f"Spark {spark.version} has started the application {spark.sparkContext.applicationId}")
        add_functions(spark)
        has_work.wait()
        spark.conf.set("spark.sql.session.timeZone", work["timeZone"])
        for name, returns in work["functions"].items():
            register(spark, name, returns)
        for driver in (source["options"]["driver"] for source in work["sources"] if "sql" in source):
            require(spark, driver, f"the JDBC driver {driver}")
        if "stream" in work:
            run_stream(spark, work["stream"])
        else:
            run_once(spark)
    except Exception as error:
        tell(error=cause_of(error))
        raise
    # Samovar ends the application once it has read everything.
    threading.Event().wait()


main()
