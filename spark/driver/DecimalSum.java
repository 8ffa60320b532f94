package samovar;

import java.math.BigDecimal;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.expressions.*;
import org.apache.spark.sql.types.*;

public class DecimalSum extends UserDefinedAggregateFunction {
  public StructType inputSchema() {
    return new StructType().add("value", DataTypes.StringType);
  }

  public StructType bufferSchema() {
    return inputSchema();
  }

  public DataType dataType() {
    return DataTypes.StringType;
  }

  public boolean deterministic() {
    return true;
  }

  public void initialize(MutableAggregationBuffer total) {
    total.update(0, null);
  }

  public void update(MutableAggregationBuffer total, Row row) {
    if (row.isNullAt(0)) return;
    BigDecimal before = total.isNullAt(0) ? BigDecimal.ZERO : new BigDecimal(total.getString(0));
    total.update(0, before.add(new BigDecimal(row.getString(0))).toPlainString());
  }

  public void merge(MutableAggregationBuffer total, Row other) {
    update(total, other);
  }

  public Object evaluate(Row total) {
    return total.get(0);
  }
}
