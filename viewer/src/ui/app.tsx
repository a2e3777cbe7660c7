/** The whole page. */
import { Panels } from "../panels";
import { Dock } from "./dock";
import "./app.css";

export function App() {
  return (
    <div class="app">
      <main />
      <Dock>
        <Panels />
      </Dock>
    </div>
  );
}
