import { render } from "preact";

render(<h1>rowcall</h1>, document.body);
