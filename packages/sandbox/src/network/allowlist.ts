import { BlockList, isIP } from "node:net";
import { words } from "@fairlead/internals";

const WEB_PORTS = [80, 443];
const RULE = /^(\*\.)?(\[[\da-f:.]+\]|[^\s/:@?#*[\]\\%]+)(?::(\d{1,5}))?$/i;
const LOCAL_V4 = words(
  "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.168.0.0/16 224.0.0.0/3",
);
const LOCAL_V6 = words("::/96 64:ff9b:1::/48 fc00::/7 fe80::/10 fec0::/10 ff00::/8");

export const FOR_THIS_HOP: RegExp = /^(connection|keep-alive|proxy-.*|te|upgrade)$/;

/** How much of the network children have. */
export type Reach = "off" | "narrow" | "open";

export interface HostRule {
  /** As `normalHost` gives it. */
  host: string;
  /** For `*.host`, which covers the names under it at any depth, and not `host` itself. */
  isWildcard: boolean;
  /** Undefined for the web's two ports. */
  port: number | undefined;
}

/** The proxy turned a connection down. */
export interface HostRefusal {
  type: "host_refused";
  host: string;
  port: number;
  /** Names the host, the reason and the grant that would allow it. */
  message: string;
}

/** Undefined unless `text` is `HOST`, `*.DOMAIN` or an address, with or without `:PORT`. */
export function parseHostRule(text: string): HostRule | undefined {
  const [, wildcard, name = "", digits] = RULE.exec(text) ?? [];
  const host = normalHost(name);
  const port = digits === undefined ? undefined : Number(digits);
  if (!host || (port !== undefined && (port < 1 || port > 65_535))) return undefined;
  if (isIP(host) ? wildcard : !/^[\w-]+(\.[\w-]+)*$/.test(host)) return undefined;
  return { host, isWildcard: wildcard !== undefined, port };
}

/** One spelling for each host: lower case, punycode, no final dot, and an address in its usual form with no brackets. */
export function normalHost(name: string): string | undefined {
  const hostname = URL.parse(`http://${isIP(name) === 6 ? `[${name}]` : name}`)?.hostname;
  return hostname?.replace(/^\[|\]$|\.$/g, "");
}

export function isGranted(rules: readonly HostRule[], host: string, port: number): boolean {
  return rules.some(
    (rule) =>
      (rule.port === undefined ? WEB_PORTS.includes(port) : rule.port === port) &&
      (rule.isWildcard ? host.endsWith(`.${rule.host}`) : host === rule.host),
  );
}

/** Whether a granted name may lead to this address: a loopback, private or link-local one needs a grant of its own. */
export function mayConnect(rules: readonly HostRule[], address: string, port: number): boolean {
  const host = normalHost(address);
  if (!host || !isIP(host)) return false;
  return !localAddresses().check(host, isIP(host) === 6 ? "ipv6" : "ipv4") || isGranted(rules, host, port);
}

/** Where clouds hand out a machine's credentials. A tired "yes" must not open that, so nobody is asked about it. */
export function isLinkLocal(address: string): boolean {
  return /^(169\.254\.|100\.100\.100\.200$|fe[89ab].:|fd00:ec2:|::ffff:a9fe:|64:ff9b::a9fe:)/.test(
    normalHost(address) ?? "",
  );
}

export function isLoopbackAddress(host: string): boolean {
  return host === "::1" || (isIP(host) === 4 && host.startsWith("127."));
}

/** `HOST:PORT`, as a rule would spell it. */
export function authority(host: string, port: number): string {
  return `${isIP(host) === 6 ? `[${host}]` : host}:${port}`;
}

/** The list matches IPv4-mapped addresses by itself. NAT64 is the other way to spell IPv4 in IPv6. */
function localAddresses(): BlockList {
  const list = new BlockList();
  for (const range of [...LOCAL_V4, ...LOCAL_V6]) {
    const [address = "", bits] = range.split("/");
    const isV4 = isIP(address) === 4;
    list.addSubnet(address, Number(bits), isV4 ? "ipv4" : "ipv6");
    if (isV4) list.addSubnet(`64:ff9b::${address}`, 96 + Number(bits), "ipv6");
  }
  return list;
}
