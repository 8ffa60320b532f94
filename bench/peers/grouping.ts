/** The group job as one would write it without an engine. It keeps no rows, serves nobody, and prints each result. */
export function grouping(window: number): (payload: string) => void {
  const machines = new Map<string, { count: number; sum: number; max: number }>();
  let received = 0;
  return (payload) => {
    const { machine, temp } = JSON.parse(payload);
    if (temp > 20) {
      const totals = machines.get(machine);
      if (totals) {
        totals.count++;
        totals.sum += temp;
        totals.max = Math.max(totals.max, temp);
      } else machines.set(machine, { count: 1, sum: temp, max: temp });
    }
    if (++received % window > 0) return;
    const groups = Array.from(machines, ([machine, { count, sum, max }]) => [machine, count, sum / count, max]);
    console.log(JSON.stringify(groups));
    machines.clear();
  };
}
