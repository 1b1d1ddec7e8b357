// Loaded before a README's example, so that one which forgets its base URL fails, and reaches no provider.
import dns from "node:dns";

const { lookup } = dns;
dns.lookup = (host, ...rest) => {
  if (host !== "localhost" && host !== "127.0.0.1") throw new Error(`The example tried to reach ${host}`);
  return lookup(host, ...rest);
};
