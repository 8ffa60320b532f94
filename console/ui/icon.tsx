import type { JSX } from "preact";

/** Strokes on a grid of 16. */
const PATHS = {
  home: "M2 7.5 8 2l6 5.5M3.5 6.5V14h3.25v-4h2.5v4h3.25V6.5",
  dashboards: "M2 2h5v7H2zM9.5 2H14v3.5H9.5zM9.5 8H14v6H9.5zM2 11.5h5V14H2z",
  workbench: "M1.5 2.5h13v11h-13zM4.5 6l2 2-2 2M8.5 10.5h3",
  files: "M1.5 3h4.5l1.5 2h7v8.5h-13z",
  runs: "M8 1.5a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM6.5 5.5v5l4-2.5z",
  rejected: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1",
  admin: "M8 2a2.75 2.75 0 1 0 0 5.5A2.75 2.75 0 0 0 8 2zM2.5 14c0-5.5 11-5.5 11 0",
  plus: "M8 3v10M3 8h10",
  close: "M4 4l8 8M12 4l-8 8",
  menu: "M2 4h12M2 8h12M2 12h12",
  light:
    "M8 5.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5zM8 1v1.5M8 13.5V15M1 8h1.5M13.5 8H15M3 3l1 1M12 12l1 1M3 13l1-1M12 4l1-1",
  dark: "M13.5 9.5A6 6 0 1 1 6.5 2.2a5 5 0 0 0 7 7.3z",
  leave: "M6 2.5H2.5v11H6M6.5 8H14M11 5l3 3-3 3",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
