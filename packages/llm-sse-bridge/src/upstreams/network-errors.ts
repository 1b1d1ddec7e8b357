import { codeOf, messageOf } from "@fairlead/internals";
import { BridgeError, oneLine } from "../errors.ts";
import { asText } from "../json.ts";

/**
 * Says what went wrong between the host and the provider, and what to do about it.
 * If the server `hasAnswered` before, the address is right, and the fault is a restart or an outage.
 */
export function networkFailure(cause: unknown, { host, hostname, protocol }: URL, hasAnswered = false): BridgeError {
  if (cause instanceof BridgeError) return cause;
  const code = asText(codeOf(cause));
  const unreachable = (message: string, retryable = false): BridgeError =>
    new BridgeError("unreachable", message, { cause, retryable });

  if (hasAnswered && (code === "ECONNREFUSED" || code === "ENOTFOUND")) {
    return unreachable(`${host} answered before, but cannot be reached now (${code}); try again`, true);
  }
  if (code === "ECONNREFUSED") {
    return unreachable(`${host} refused the connection; check the base URL and that the server is running`);
  }
  if (code === "ENOTFOUND" || code === "EAI_AGAIN") {
    return unreachable(
      `The name ${hostname} did not resolve; check the base URL and the network`,
      code === "EAI_AGAIN",
    );
  }
  if (/^E(?:HOSTUNREACH|NETUNREACH|NETDOWN|TIMEDOUT)$/.test(code)) {
    return unreachable(`${host} cannot be reached (${code}); check the network, the proxy and the base URL`, true);
  }
  if (code === "ERR_TLS_CERT_ALTNAME_INVALID") {
    return unreachable(`The certificate of ${host} is for another name; check the base URL`);
  }
  if (code === "CERT_HAS_EXPIRED" || code === "CERT_NOT_YET_VALID") {
    return unreachable(`The certificate of ${host} is not valid now (${code}); check its dates and this clock`);
  }
  if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code)) {
    return unreachable(`The certificate of ${host} is not trusted (${code}); name its CA in NODE_EXTRA_CA_CERTS`);
  }
  if (code === "EPROTO" || code.startsWith("ERR_SSL_WRONG") || code === "HPE_INVALID_CONSTANT") {
    return unreachable(`${host} does not speak ${protocol.slice(0, -1)}; check the base URL's scheme and port`);
  }
  if (code.startsWith("ERR_PROXY")) {
    // Node's own message holds the proxy's URL, with any password in it.
    const message = `The proxy did not connect to ${host} (${code}); check HTTPS_PROXY`;
    return new BridgeError("unreachable", message, { retryable: hasAnswered });
  }
  // An HTTP parser's error is not kept as the cause, because it carries the raw response.
  const message = `The connection to ${host} was lost (${code || oneLine(messageOf(cause))}); try again`;
  return new BridgeError("connection_lost", message, {
    cause: code.startsWith("HPE_") ? code : cause,
    retryable: true,
  });
}
