// Preloaded into server-everything, which would listen on every interface: a free loopback port, sent to the parent.
import { Server } from "node:net";

const listen = Object.getOwnPropertyDescriptor(Server.prototype, "listen").value;
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => process.send(this.address().port));
};
