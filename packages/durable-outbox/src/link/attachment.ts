import { FrameError, type Transport } from "@fairlead/frame-codec";
import { codeOf } from "@fairlead/internals";
import { z } from "zod";
import { asError, OutboxError } from "../errors.ts";
import type { Ledger } from "./ledger.ts";
import { type DataPacket, LINK_VERSION, type Packet, packetSchema, type SyncPacket } from "./packets.ts";
import type { Clock } from "./types.ts";

/** How long an acknowledgement waits for an outgoing frame that can carry it. */
const ACK_DELAY_MS = 25;

export interface AttachmentOwner {
  ledger: Ledger;
  clock: Clock;
  probeIntervalMs: number;
  /** How much of the window the frames up to `seq` take; 1 is all of it. */
  windowShare(seq: number): number;
  isDraining(): boolean;
  onFrame(frame: unknown): void;
  onError(error: FrameError): void;
  onActivity(): void;
  onAttached(): void;
  onAcknowledged(): void;
  onDetached(cause: Error | undefined): void;
  onPeerClosed(): void;
  onFailed(error: Error): void;
}

/** The link's protocol on one connection. A gap is repaired by sending everything again from the gap on. */
export class Attachment {
  readonly transport: Transport;
  readonly #owner: AttachmentOwner;
  readonly #ledger: Ledger;
  #state: "new" | "greeting" | "attached" | "stopped" = "new";
  #transmitted = 0;
  #ackSent = 0;
  /** Acknowledge without delay up to here. */
  #ackWanted = 0;
  #askedAfter: number | undefined;
  #cancelAck: (() => void) | undefined;
  #cancelProbe: (() => void) | undefined;

  constructor(transport: Transport, owner: AttachmentOwner) {
    this.transport = transport;
    this.#owner = owner;
    this.#ledger = owner.ledger;
  }

  get isAttached(): boolean {
    return this.#state === "attached";
  }

  start(): void {
    this.#state = "greeting";
    this.transport.start({
      onFrame: (frame) => this.#receive(frame),
      onError: (error) => {
        if (this.#state === "stopped") return;
        // The connection would refuse this frame each time that it was sent again.
        if (error.code === "frame_too_large" || error.code === "frame_too_deep") this.#owner.onFailed(error);
        else this.#owner.onError(error);
      },
      onActivity: () => this.#owner.onActivity(),
      onClose: (cause) => {
        if (this.#state === "stopped") return;
        if (codeOf(cause) === "frame_too_large") this.#owner.onFailed(asError(cause));
        else this.#owner.onDetached(cause);
      },
    });
    this.sync(false);
    this.#watchPeer();
  }

  stop(): void {
    this.#state = "stopped";
    this.#cancelAck?.();
    this.#cancelProbe?.();
  }

  sync(poll: boolean): void {
    const { id: from, peer: to } = this.#ledger.cursor;
    this.#send({ type: "link_sync", ack: this.#ack(), version: LINK_VERSION, from, to, sent: this.#transmitted, poll });
  }

  sayGoodbye(): void {
    this.#send({ type: "link_close", ack: this.#ack() });
  }

  /** Sends whatever has become due. */
  flush(): void {
    const ledger = this.#ledger;
    // Data waits until the peer's identity is durable, or a restart could hand the same frames to another peer.
    if (!this.isAttached || ledger.durable.peer === null) return;
    this.#transmitted = Math.max(this.#transmitted, ledger.acknowledged);
    while (this.isAttached && this.#transmitted < ledger.log.head && this.#owner.windowShare(this.#transmitted) < 1) {
      const seq = ++this.#transmitted;
      ledger.exposed = Math.max(ledger.exposed, seq);
      const packet: DataPacket = { type: "link_data", ack: this.#ack(), seq, frame: ledger.frame(seq) };
      if (this.#owner.windowShare(seq) >= 0.5 || this.#owner.isDraining()) packet.poll = true;
      this.#send(packet);
    }
    this.#watchPeer();
    if (this.#ackSent < this.#ackWanted) this.#sendAck();
    if (this.#ackSent < ledger.durable.received && this.isAttached) {
      this.#cancelAck ??= this.#owner.clock(ACK_DELAY_MS, () => {
        this.#cancelAck = undefined;
        this.#sendAck();
      });
    }
  }

  #receive(frame: unknown): void {
    if (this.#state === "stopped") return;
    const { data: packet, error } = packetSchema.safeParse(frame);
    if (!packet) {
      const message = `The peer sent a frame that is not the link's: ${z.prettifyError(error)}`;
      return this.#owner.onError(new FrameError("invalid_frame", message));
    }
    if (!this.isAttached && packet.type !== "link_sync") return;
    const problem = this.#problemWith(packet);
    if (problem) return this.#owner.onFailed(problem);

    const isAcknowledging = packet.ack > this.#ledger.acknowledged;
    if (isAcknowledging) this.#ledger.acknowledge(packet.ack);
    if (packet.type === "link_close") return this.#owner.onPeerClosed();
    if (packet.type === "link_sync") this.#receiveSync(packet);
    else if (packet.type === "link_data") this.#receiveData(packet);
    else if (packet.type === "link_resend") this.#transmitted = Math.min(this.#transmitted, packet.after);
    this.flush();
    if (isAcknowledging) this.#owner.onAcknowledged();
  }

  #problemWith(packet: Packet): OutboxError | undefined {
    const { cursor, acknowledged, exposed } = this.#ledger;
    if (packet.type === "link_sync") {
      if (packet.version !== LINK_VERSION) {
        const message = `The peer speaks link version ${packet.version}, and this end ${LINK_VERSION}; upgrade the older`;
        return new OutboxError("protocol_error", message);
      }
      if (packet.from === cursor.id) return new OutboxError("protocol_error", "The link is connected to itself");
      if (packet.to !== null && packet.to !== cursor.id) return peerChanged("it was talking to another end");
      if (cursor.peer !== null && packet.from !== cursor.peer) return peerChanged("it is not the one from before");
      // Only a connection's first packet is sure to be newer than everything from earlier connections.
      if (!this.isAttached && packet.ack < acknowledged) return peerChanged("it has lost frames that it acknowledged");
    }
    return packet.ack > exposed ? peerChanged("it has frames that this end does not remember sending") : undefined;
  }

  #receiveSync({ from, sent, poll }: SyncPacket): void {
    const { cursor } = this.#ledger;
    if (cursor.peer === null) this.#ledger.update({ peer: from });
    if (poll) {
      this.#ackWanted = cursor.received;
      this.sync(false);
    }
    if (sent > cursor.received) this.#askAgain();
    if (this.#state !== "greeting") return;
    this.#state = "attached";
    this.#owner.onAttached();
  }

  #receiveData({ seq, frame, poll }: DataPacket): void {
    const { cursor } = this.#ledger;
    if (seq > cursor.received + 1) {
      if (this.#askedAfter !== cursor.received) this.#askAgain();
      return;
    }
    if (poll) this.#ackWanted = Math.max(this.#ackWanted, seq);
    if (this.#ledger.isDuplicate(seq)) return;
    this.#ledger.update({ received: seq });
    this.#owner.onFrame(frame);
  }

  #askAgain(): void {
    this.#askedAfter = this.#ledger.cursor.received;
    this.#send({ type: "link_resend", ack: this.#ack(), after: this.#askedAfter });
  }

  #watchPeer(): void {
    if (!this.#isOwedAnswer()) return;
    this.#cancelProbe ??= this.#owner.clock(this.#owner.probeIntervalMs, () => {
      this.#cancelProbe = undefined;
      if (this.#isOwedAnswer()) this.sync(true);
      this.#watchPeer();
    });
  }

  #isOwedAnswer(): boolean {
    return this.#state === "greeting" || (this.isAttached && this.#transmitted > this.#ledger.acknowledged);
  }

  #ack(): number {
    return (this.#ackSent = this.#ledger.durable.received);
  }

  #sendAck(): void {
    if (this.#ackSent < this.#ledger.durable.received) this.#send({ type: "link_ack", ack: this.#ack() });
  }

  #send(packet: Packet): void {
    if (this.#state === "new" || this.#state === "stopped") return;
    this.transport.send(packet).catch((thrown: unknown) => {
      // Any other failure is a lost packet, or is followed by the connection's close.
      const code = codeOf(thrown);
      if (code === "frame_too_large" || code === "frame_too_deep") this.#owner.onFailed(asError(thrown));
    });
  }
}

function peerChanged(why: string): OutboxError {
  return new OutboxError("peer_changed", `The link cannot go on with this peer: ${why}. One end has lost its state`);
}
