import "./ui/theme.css";
import "./ui/base.css";
import { Component, render } from "preact";
import { App } from "./shell/app.tsx";

// @preact/signals makes components skip a render when their props are the same objects. A chart's history changes in
// place, so that would freeze it.
delete Component.prototype.shouldComponentUpdate;

render(<App />, document.getElementById("console")!);
