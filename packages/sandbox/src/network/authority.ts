// The certificate authority of one sandbox. Its keys exist only in this process's memory.
import { KeyObject, randomBytes, webcrypto, X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import { createSecureContext, type SecureContext } from "node:tls";
import { BitString, Integer, OctetString, Utf8String } from "asn1js";
import * as pki from "pkijs";

const DAY_MS = 24 * 3600 * 1000;
const [COMMON_NAME, SERVER_USE] = ["2.5.4.3", "1.3.6.1.5.5.7.3.1"];
const [SIGNS_DATA, SIGNS_CERTIFICATES] = [0x80, 0x04];
const [DNS_NAME, IP_ADDRESS] = [2, 7] as const;

export interface Authority {
  /** In PEM. */
  certificate: string;
  contextFor(hosts: readonly string[]): Promise<SecureContext>;
}

interface Party {
  name: string;
  keys: webcrypto.CryptoKeyPair;
  id: Buffer;
}

export async function createAuthority(): Promise<Authority> {
  const [authority, server] = await Promise.all([newParty("Fairlead sandbox"), newParty("Fairlead proxy")]);
  const certificate = await issue(authority, authority, [
    extension(pki.id_BasicConstraints, new pki.BasicConstraints({ cA: true, pathLenConstraint: 0 }).toSchema(), true),
    extension(pki.id_KeyUsage, new BitString({ valueHex: Uint8Array.of(SIGNS_CERTIFICATES), unusedBits: 2 }), true),
  ]);
  const key = KeyObject.from(server.keys.privateKey).export({ type: "pkcs8", format: "pem" });
  return {
    certificate,
    async contextFor(hosts) {
      const cert = await issue(server, authority, [
        extension(pki.id_KeyUsage, new BitString({ valueHex: Uint8Array.of(SIGNS_DATA), unusedBits: 7 }), true),
        extension(pki.id_ExtKeyUsage, new pki.ExtKeyUsage({ keyPurposes: [SERVER_USE] }).toSchema()),
        extension(pki.id_SubjectAltName, new pki.AltName({ altNames: hosts.map(generalName) }).toSchema()),
      ]);
      return createSecureContext({ key, cert });
    },
  };
}

async function newParty(name: string): Promise<Party> {
  const keys = await webcrypto.subtle.generateKey({ name: "ECDSA", namedCurve: "P-256" }, true, ["sign", "verify"]);
  return { name, keys, id: randomBytes(20) };
}

/** Python 3.13 refuses a certificate without the identifiers of both keys. */
async function issue(subject: Party, issuer: Party, extensions: pki.Extension[]): Promise<string> {
  const named = ({ name }: Party): pki.RelativeDistinguishedNames =>
    new pki.RelativeDistinguishedNames({
      typesAndValues: [new pki.AttributeTypeAndValue({ type: COMMON_NAME, value: new Utf8String({ value: name }) })],
    });
  const day = (offset: number): pki.Time =>
    new pki.Time({ value: new Date((Math.floor(Date.now() / DAY_MS) + offset) * DAY_MS) });
  const keyIdentifier = new OctetString({ valueHex: issuer.id });
  const certificate = new pki.Certificate({
    version: 2,
    serialNumber: new Integer({ valueHex: Buffer.concat([Buffer.of(1), randomBytes(15)]) }),
    subject: named(subject),
    issuer: named(issuer),
    notBefore: day(-1),
    notAfter: day(365),
    extensions: [
      ...extensions,
      extension(pki.id_SubjectKeyIdentifier, new OctetString({ valueHex: subject.id })),
      extension(pki.id_AuthorityKeyIdentifier, new pki.AuthorityKeyIdentifier({ keyIdentifier }).toSchema()),
    ],
  });
  await certificate.subjectPublicKeyInfo.importKey(subject.keys.publicKey);
  await certificate.sign(issuer.keys.privateKey, "SHA-256");
  return new X509Certificate(Buffer.from(certificate.toSchema().toBER())).toString();
}

function extension(extnID: string, value: { toBER(): ArrayBuffer }, critical = false): pki.Extension {
  return new pki.Extension({ extnID, critical, extnValue: value.toBER() });
}

function generalName(host: string): pki.GeneralName {
  if (!isIP(host)) return new pki.GeneralName({ type: DNS_NAME, value: host });
  const [start = [], end = []] = host.split("::").map((half) => half.split(":").filter(Boolean));
  const groups = [...start, ...Array<string>(8 - start.length - end.length).fill("0"), ...end];
  const valueHex =
    isIP(host) === 4
      ? Buffer.from(host.split(".").map(Number))
      : Buffer.from(groups.map((group) => group.padStart(4, "0")).join(""), "hex");
  return new pki.GeneralName({ type: IP_ADDRESS, value: new OctetString({ valueHex }) });
}
