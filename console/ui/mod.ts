export { Button, CopyButton, Field } from "./controls.tsx";
export { Dialog } from "./dialog.tsx";
export { Icon } from "./icon.tsx";
export { Card, Page } from "./layout.tsx";
export { Empty, Failure, Loading, StatusBadge } from "./states.tsx";
export { Tabs } from "./tabs.tsx";
export { theme } from "./theme.ts";
export { type Loaded, useLoad } from "./use_load.ts";
