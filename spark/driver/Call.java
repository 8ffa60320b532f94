package samovar;

import java.lang.reflect.*;
import java.util.*;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF2;

/**
 * The functions whose meaning Spark's own do not keep, as in samovar_string('Decimals.plus', struct(a, b)). Spark's
 * compiler, Janino, compiles this folder when a driver starts, so there are no generics or lambdas here.
 */
public class Call implements UDF2 {
  private static final Map METHODS = new HashMap();

  static {
    Class[] families = { Decimals.class, Json.class, Masks.class, Numbers.class, Records.class, Texts.class, Times.class };
    for (Class family : families) {
      for (Method method : family.getDeclaredMethods()) {
        if (!Modifier.isPublic(method.getModifiers())) continue;
        METHODS.put(family.getName().substring("samovar.".length()) + "." + method.getName(), method);
      }
    }
  }

  /** NULL where the call fails. */
  public Object call(Object name, Object operands) {
    try {
      return invoke((String) name, valuesOf((Row) operands));
    } catch (Fault fault) {
      return null;
    }
  }

  /** Why the call fails, or NULL. */
  public static class Failure implements UDF2 {
    public Object call(Object name, Object operands) {
      try {
        Call.invoke((String) name, Call.valuesOf((Row) operands));
        return null;
      } catch (Fault fault) {
        return fault.getMessage();
      }
    }
  }

  static Object[] valuesOf(Row row) {
    Object[] values = new Object[row.length()];
    for (int i = 0; i < values.length; i++) values[i] = row.get(i);
    return values;
  }

  /** A NULL operand gives NULL, unless its parameter is an Object. */
  static Object invoke(String name, Object[] operands) {
    Method method = (Method) METHODS.get(name);
    for (int i = 0; i < operands.length; i++) {
      if (operands[i] == null && method.getParameterTypes()[i] != Object.class) return null;
    }
    try {
      return method.invoke(null, operands);
    } catch (InvocationTargetException thrown) {
      Throwable cause = thrown.getCause();
      if (cause instanceof Fault) throw (Fault) cause;
      if (cause instanceof ArithmeticException) throw new Fault("Integer is out of the 64-bit range");
      throw new IllegalStateException(name, cause);
    } catch (IllegalAccessException cause) {
      throw new IllegalStateException(name, cause);
    }
  }
}
