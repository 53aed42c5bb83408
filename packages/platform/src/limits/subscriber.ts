// Whom a limit by address counts.
import ipaddr from "ipaddr.js";

/** One subscriber has a whole IPv6 /64, so counting single addresses would give them a limit without end. */
export function subscriberOf(address: string): string {
  if (!address.includes(":") || !ipaddr.IPv6.isValid(address)) return address;
  const parsed = ipaddr.IPv6.parse(address);
  if (parsed.isIPv4MappedAddress()) return parsed.toIPv4Address().toString();
  return `${new ipaddr.IPv6([...parsed.parts.slice(0, 4), 0, 0, 0, 0])}/64`;
}
