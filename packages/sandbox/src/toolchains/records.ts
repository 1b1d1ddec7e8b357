// What commands may see of each tool's records: packages, and what came from an address that they know, without the
// headers of its request. Records are byte strings.
import { hash } from "node:crypto";
import {
  closeSync,
  existsSync,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname } from "node:path";
import { attempt } from "@fairlead/internals";
import { z } from "zod";
import type { Mirror, Records } from "./mirror.ts";
import { showPnpmIndex } from "./pnpm-index.ts";

const FILES = String.raw`\( ! -type d -o -empty \)`;
const [GZIP, ZIP] = ["\x1f\x8b", "PK"];
const PART_BYTES = 64 * 1024;
/** A cache of Python's packages may be on a disk of its own because of its size. */
const MAX_UNNAMED_COPY_BYTES = 10 * 2 ** 20;
const NPM_REQUEST = "make-fetch-happen:request-cache:";
const KEPT_HEADERS = /^(accept|cache-control|content-(encoding|type)|date|etag|expires|last-modified)$/;

const read = (path: string): string => readFileSync(path, "latin1");
const write = (mirror: Mirror, name: string, record: string): void =>
  writeFileSync(mirror.target(name), record, "latin1");

/** Its first bytes, or with a negative count its last. */
function partOf(path: string, count: number): string {
  const file = openSync(path, "r");
  try {
    const bytes = Buffer.allocUnsafe(Math.abs(count));
    const start = count < 0 ? Math.max(0, fstatSync(file).size + count) : 0;
    return bytes.toString("latin1", 0, readSync(file, bytes, 0, bytes.length, start));
  } finally {
    closeSync(file);
  }
}

function filesIn(folder: string, mirror: Mirror): string[] {
  return readdirSync(mirror.source(folder), { withFileTypes: true }).flatMap((entry) =>
    entry.isDirectory() ? filesIn(`${folder}/${entry.name}`, mirror) : `${folder}/${entry.name}`,
  );
}

/** The registry of an npm package's address. Any other address is given back as it is. */
function registryOf(address: string): string {
  return address.replace(/(\/@[^/]+)?\/([^/?]+)\/-\/(@[^/]+\/)?\2-[^/?]+\.tgz$/, "");
}

/** A registry's list of a package's versions has their addresses. */
function isKnownListing(path: string, mirror: Mirror): boolean {
  const tarballIn = (text: string): string | undefined => /"tarball": ?"([^"]+)"/.exec(text)?.[1];
  const tarball = tarballIn(partOf(path, PART_BYTES)) ?? tarballIn(read(path));
  return !tarball || mirror.knows(registryOf(tarball).replace(/\/[^/?]+\.tgz$/, "")) || mirror.knows(tarball);
}

const headers = z
  .record(z.string(), z.unknown())
  .transform((all) => Object.fromEntries(Object.entries(all).filter(([name]) => KEPT_HEADERS.test(name))));
const npmEntry = z.object({
  key: z.string().startsWith(NPM_REQUEST),
  integrity: z.string(),
  time: z.number(),
  size: z.number(),
  metadata: z.object({
    time: z.number(),
    reqHeaders: headers,
    resHeaders: headers,
    options: z.object({ compress: z.boolean().optional() }).optional(),
  }),
});

/** Each line of the index is a checksum and an entry. Content that is no archive is a registry's reply. */
export const NPM: Records = {
  list: "index-v5 content-v2 -type f",
  stamp: { folder: "tmp", leadMs: 5000 },
  show(name, mirror) {
    const isPackage = (content: string): boolean => partOf(mirror.source(content), 2) === GZIP;
    if (name.startsWith("content")) return isPackage(name) ? mirror.link(name) : undefined;
    const cleaned = (line: string): string => {
      const entry = npmEntry.parse(JSON.parse(line.slice(line.indexOf("\t"))));
      const url = entry.key.slice(NPM_REQUEST.length);
      const [, algorithm, digest = ""] = /^(\w+)-([\w+/=]+)/.exec(entry.integrity) ?? [];
      const hex = Buffer.from(digest, "base64").toString("hex");
      const content = `content-v2/${algorithm}/${hex.slice(0, 2)}/${hex.slice(2, 4)}/${hex.slice(4)}`;
      const isKnown = isPackage(content)
        ? mirror.knows(registryOf(url)) || mirror.knows(url)
        : mirror.knows(url.replace(/\/[^/?]+$/, "")) && isKnownListing(mirror.source(content), mirror);
      if (!isKnown) return "";
      mirror.link(content);
      const json = JSON.stringify({ ...entry, metadata: { ...entry.metadata, url } });
      return `\n${hash("sha1", json)}\t${json}`;
    };
    const lines = readFileSync(mirror.source(name), "utf8").split("\n").filter(Boolean);
    const index = lines.map((line) => attempt(() => cleaned(line)) ?? "").join("");
    if (index) writeFileSync(mirror.target(name), index);
  },
};

/** A package manager from an address has a folder that is named after it. */
export const COREPACK: Records = {
  list: ". ! -type d",
  show(name, mirror) {
    const address = /[^/]*%3A[^/]*/i.exec(name)?.[0];
    const record = basename(name) === "lastKnownGood.json" || basename(name) === ".corepack";
    const addresses = record ? (read(mirror.source(name)).match(/https?:[^"]+/g) ?? []) : [];
    if (![address ?? [], addresses].flat().every((one) => mirror.knows(one))) return;
    if (record) write(mirror, name, read(mirror.source(name)));
    else mirror.link(name);
  },
};

/** Before version 11, an address is part of the name of its package's record. Since then it is a key in a database. */
export const PNPM_STORE: Records = {
  live: "v*/{files,links}",
  list: "v*/index v*/index.db v*/index.db-wal v*/*+++* -type f",
  unit: (name) => name.replace(/-wal$/, ""),
  show(name, mirror) {
    if (name.endsWith("/index.db")) return showPnpmIndex(name, mirror);
    const address = /(https?|ssh|git)\+\+\+[^/]*?(?=(\.json)?(\/|$))/.exec(name)?.[0];
    if (address ? mirror.knows(address) : !name.includes("+++")) mirror.link(name);
  },
};

/** A registry's folder is named after its host, and since version 12 after its whole address. */
export const PNPM_METADATA: Records = {
  list: "metadata* v*/metadata* -type f",
  show(name, mirror) {
    const [, scheme, host, path = ""] = /\/(https?)%3A\+([^/%]+)([^/]*)/.exec(name) ?? [];
    const isKnown = !path || mirror.knows(`${scheme}://${host}${path}`);
    if (isKnown && isKnownListing(mirror.source(name), mirror)) mirror.link(name);
  },
};

const optionalText = z.string().nullish();
const yarnRecord = z.object({
  artifacts: z.array(z.string()).optional(),
  registry: optionalText,
  hash: optionalText,
  remote: z.object({
    type: optionalText,
    registry: optionalText,
    hash: optionalText,
    integrity: z.unknown().optional(),
    cacheIntegrity: z.unknown().optional(),
    resolved: z.string(),
  }),
});

/** Each unpacked package has its record inside. They are too many to mirror, so a project gets those of its lockfile. */
export const YARN: Records = {
  list: "v* -maxdepth 5 -name .tmp -prune -o -name .yarn-metadata.json",
  stamp: { folder: "v6", leadMs: 600_000 },
  unit: dirname,
  show(name, mirror) {
    const record = yarnRecord.parse(JSON.parse(readFileSync(mirror.source(`${name}/.yarn-metadata.json`), "utf8")));
    const { resolved, ...remote } = record.remote;
    const isKnown = mirror.knows(resolved);
    if (!isKnown && !(remote.hash && mirror.knows(remote.hash))) return;
    const origin = isKnown && { resolved, reference: resolved.replace(/#.*/, "") };
    const json = JSON.stringify({ ...record, remote: { ...remote, ...origin } });
    writeFileSync(mirror.target(`${name}/.yarn-metadata.json`), json);
    for (const file of filesIn(name, mirror)) if (basename(file) !== ".yarn-metadata.json") mirror.link(file);
  },
};

export const BERRY: Records = {
  covered: ["metadata"],
  list: "metadata -type f",
  show(name, mirror) {
    if (isKnownListing(mirror.source(name), mirror)) mirror.link(name);
  },
};

/**
 * pip asks for an index's page again in any case, so only archives are shown. A record is MessagePack: the reply's body,
 * unless that has a file of its own, then its headers, and last the request's headers that it varies by.
 */
export const PIP: Records = {
  list: "http http-v2 wheels -type f",
  show(name, mirror) {
    if (name.startsWith("wheels")) return name.endsWith(".whl") ? mirror.link(name) : undefined;
    const path = mirror.source(name.replace(/\.body$/, ""));
    const [head, tail] = [partOf(path, 64), partOf(path, -PART_BYTES)];
    const inline = /\xa4body(?:\xc4.|\xc5..|\xc6....)(..)/s.exec(head)?.[1];
    const start = existsSync(`${path}.body`) ? partOf(`${path}.body`, 2) : inline;
    const reply = tail.slice(tail.lastIndexOf("\xa7headers"));
    if (start !== ZIP && (start !== GZIP || /content-encoding/i.test(reply))) return;
    const cleaned = reply
      .replace(/^(.*\xa4vary)[\x81-\x8f].*/s, (all, before: string) =>
        /\xa4vary\x81\xafAccept-Encoding[^\0]{1,32}$/.test(all) ? all : `${before}\x80`,
      )
      .replace(/(set-cookie|location|link)(\xd9.|\xda..|[\xa0-\xbf])([ -~]+)/gis, (all, _name, _size, value: string) =>
        blankEnd(all, value.length),
      );
    if (cleaned === reply || name.endsWith(".body")) mirror.link(name);
    else write(mirror, name, read(path).slice(0, -reply.length) + cleaned);
  },
};

/** For a file in which nothing may move. */
function blankEnd(text: string, length: number): string {
  return text.slice(0, text.length - length) + "x".repeat(length);
}

/** Shows a repository without the files in which git notes its remotes. */
function showClones(name: string, mirror: Mirror): void {
  const [, folder, file] = /^(.*?)\/(config(?:\.lock)?|FETCH_HEAD|logs\/(?:HEAD|refs\/.*))$/.exec(name) ?? [];
  if (!folder || !existsSync(mirror.source(`${folder}/objects`))) return mirror.link(name);
  const general = file === "config" && read(mirror.source(name)).match(/^\[(core|extensions)\][^[]*/gm);
  if (general) write(mirror, name, general.join(""));
}

/** It never changes once it has its name. The environments of `uvx` and `uv run --with` lie among these, with addresses. */
function showUnpackedWheel(name: string, mirror: Mirror): void {
  const top = readdirSync(mirror.source(name));
  const info = top.find((entry) => entry.endsWith(".dist-info"));
  if (!info || top.includes("pyvenv.cfg")) return;
  const files = filesIn(name, mirror);
  const isTooLarge =
    mirror.wouldCopy(`${name}/${info}/METADATA`) &&
    files.reduce((bytes, file) => bytes + lstatSync(mirror.source(file)).size, 0) > MAX_UNNAMED_COPY_BYTES;
  if (!isTooLarge || mirror.knows(basename(info, ".dist-info").toLowerCase()))
    for (const file of files) mirror.link(file);
}

/** A record ends with its request: the address, the reply's tag and the headers that it varies by, with nothing between. */
export const UV: Records = {
  // A wheel comes before the records that lead to it, since an open sandbox may be reading the mirror.
  list: String.raw`archive-v* binaries-v* simple-v* wheels-v* sdists-v* flat-index-v* git-v* \( -path 'archive-v*/*' -prune -o ${FILES} \)`,
  show(name, mirror) {
    const [bucket = "", kind, index] = name.split("/");
    if (bucket.startsWith("archive")) return showUnpackedWheel(name, mirror);
    if (bucket.startsWith("git")) return showClones(name, mirror);
    if (kind === "pypi" || !/\.(rkyv|http|msgpack)$/.test(name) || name.includes("/src/")) return mirror.link(name);
    const record = read(mirror.source(name));
    const request = requestIn(record);
    const file = /^[^?]*?\.(whl|tar\.\w+|zip)(?=\.metadata|\?|$|[^/]*$|(W\/)?"|authorization)/.exec(request)?.[0] ?? "";
    const isKnown = bucket.startsWith("simple")
      ? mirror.knows(indexIn(request, name)) && !/:\/\/[\w.%:~-]+@|\.(whl|gz|zip)\?/.test(record)
      : bucket.startsWith("flat")
        ? mirror.knows(request.replace(/((W\/)?"|authorization|accept).*/, ""))
        : (!request.includes("?") && mirror.knows(file)) || isFromKnownIndex(`${kind}/${index}`, name, request, mirror);
    if (request && !isKnown && basename(name) !== "metadata.msgpack") return;
    const blank = (all: string, value: string): string => blankEnd(all, value.length);
    write(mirror, name, record.replace(/authorization((?:Basic|Bearer) [ -~]+)/g, blank));
  },
};

function requestIn(record: string): string {
  const start = Math.max(record.lastIndexOf("http://"), record.lastIndexOf("https://"));
  return start < 0 ? "" : (/^[ -~]*/.exec(record.slice(start))?.[0] ?? "");
}

function indexIn(request: string, name: string): string {
  const end = request.lastIndexOf(`/${basename(name, ".rkyv")}/`);
  return end < 0 || request.includes("?") ? request : request.slice(0, end);
}

/** A package's files and its page have folders of the same name. */
function isFromKnownIndex(folder: string, name: string, request: string, mirror: Mirror): boolean {
  const pages = readdirSync(mirror.source(""))
    .filter((bucket) => bucket.startsWith("simple-v"))
    .map((bucket) => mirror.source(`${bucket}/${folder}/${name.split("/")[3]}.rkyv`));
  const isKnown = (page: string): boolean => existsSync(page) && mirror.knows(indexIn(requestIn(read(page)), page));
  return !/\?|\/\/[^/]*@/.test(request) && pages.some(isKnown);
}

const cargoIndex = z.object({ dl: z.string(), "auth-required": z.boolean().optional() });
/** What registries put after their own address, and the markers that cargo fills in. */
const CARGO_WAY = /([/.-](api|v\d|crates?|dl|downloads?|\{[\w-]+\}))+$/;

/**
 * An index's `config.json` says where to download from. Even an offline build reads it, so an unknown address is cut down
 * to its host. Cargo asks for the file again when it updates the index.
 */
export const CARGO: Records = {
  covered: ["index"],
  list: `index ${FILES}`,
  show(name, mirror) {
    if (!/^index\/[^/]+\/config\.json$/.test(name)) return showClones(name, mirror);
    const { dl, ...rest } = cargoIndex.parse(JSON.parse(read(mirror.source(name))));
    const shown = mirror.knows(dl.replace(CARGO_WAY, "")) ? dl : `${new URL(dl).protocol}//${new URL(dl).host}`;
    write(mirror, name, JSON.stringify({ ...rest, dl: shown }));
  },
};

export const CARGO_GIT: Records = { list: `. ${FILES}`, show: showClones };

/** These clones only serve to make the archives beside them. */
export const GO: Records = { covered: ["cache/vcs"] };

/** It notes each failure with its address, beside the package. So does Eclipse. */
export const MAVEN: Records = {
  list: ". ! -type d ! -name '*[.-]lastUpdated*' ! -name 'resolver-status.properties*' ! -name '*.tmp'",
};

/** The wrapper notes in each installation where it came from. */
export const MAVEN_WRAPPER: Records = { list: ". ! -type d ! -name mvnw.url" };

/** Its tables have the address of each download, and those that it tried for a missing file. */
export const GRADLE: Records = {
  // The name ends in the version of its format. One that a newer Gradle makes later must be covered already.
  covered: ["*", ...Array(128).keys()].map((version) => `metadata-2.${version}`),
  list: "metadata-2.* -type f",
  show(name, mirror) {
    if (!/^[^/]+\/[^/]+\.bin$/.test(name)) return mirror.link(name);
    const blank = (address: string): string => (mirror.knows(address) ? address : blankEnd(address, address.length));
    write(mirror, name, read(mirror.source(name)).replace(/[a-z][a-z\d]+:\/\/[!-~]+/g, blank));
  },
};
