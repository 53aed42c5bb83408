// Lets a task run from source, as it does in tests and labs.
import { register } from "tsx/esm/api";

register();
