export { Terret } from "./client.js";
export { TerretError } from "./error.js";
