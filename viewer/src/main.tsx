import "./theme.css";
import { render } from "preact";
import { keepAnswers } from "./state/answers";
import { listen } from "./state/live";
import "./state/theme";
import { mirrorViewInUrl } from "./state/view";
import { App } from "./ui/app";

mirrorViewInUrl();
listen();
keepAnswers();
render(<App />, document.body);
