"use strict";

// The drop zone. A form sends no folder names, so folders and heaps of files travel as one zip.
{
  const MOST_LOOSE_FILES = 20;
  const form = document.querySelector("form.drop");

  const show = (...states) => {
    for (const part of form.querySelectorAll("[data-when]")) {
      part.hidden = !states.includes(part.dataset.when);
    }
  };

  const CRC_TABLE = Int32Array.from({ length: 256 }, (_, crc) => {
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
    return crc;
  });

  const crc32 = (bytes) => {
    let crc = -1;
    for (let i = 0; i < bytes.length; i++) crc = (crc >>> 8) ^ CRC_TABLE[(crc ^ bytes[i]) & 255];
    return ~crc;
  };

  const words = (...values) => Uint16Array.of(...values);
  const long = (value) => [value, value >>> 16];

  // Stored, not compressed, with names in UTF-8: section 4.3 of PKWARE's APPNOTE.
  async function zip(entries, zipName) {
    const parts = [], directory = [];
    let offset = 0;
    for (const { path, file } of entries) {
      const name = new TextEncoder().encode(path);
      const crc = crc32(new Uint8Array(await file.arrayBuffer()));
      const about = [20, 0x800, 0, 0, 0x21, ...long(crc), ...long(file.size), ...long(file.size), name.length, 0];
      parts.push(words(...long(0x04034b50), ...about), name, file);
      directory.push(words(...long(0x02014b50), 20, ...about, 0, 0, 0, 0, 0, ...long(offset)), name);
      offset += 30 + name.length + file.size;
    }
    const listing = new Blob(directory), count = Math.min(entries.length, 0xffff);
    const end = words(...long(0x06054b50), 0, 0, count, count, ...long(listing.size), ...long(offset), 0);
    return new File([...parts, listing, end], zipName);
  }

  async function packed(entries) {
    const tops = new Set(entries.map(({ path }) => path.split("/")[0]));
    const inFolders = entries.some(({ path }) => path.includes("/"));
    if (!inFolders && entries.length <= MOST_LOOSE_FILES) return entries.map(({ file }) => file);
    const [top] = tops;
    if (tops.size === 1) entries = entries.map(({ path, file }) => ({ path: path.slice(top.length + 1), file }));
    return [await zip(entries, `${tops.size === 1 ? top : "files"}.zip`)];
  }

  async function send(entries) {
    const size = entries.reduce((sum, { file }) => sum + file.size, 0);
    if (!entries.length) return show("waiting");
    if (size > form.dataset.megabytes * 2 ** 20) return show("waiting", "too-large");
    show("sending");
    const chosen = new DataTransfer();
    for (const file of await packed(entries)) chosen.items.add(file);
    form.elements.files.files = chosen.files;
    form.submit();
  }

  async function walk(entry) {
    if (entry.isFile) {
      return [{ path: entry.fullPath.slice(1), file: await new Promise((ok, fail) => entry.file(ok, fail)) }];
    }
    const reader = entry.createReader(), found = [];
    for (let more; (more = await new Promise((ok, fail) => reader.readEntries(ok, fail))).length; ) {
      found.push(...(await Promise.all(more.map(walk))));
    }
    return found.flat();
  }

  const listed = (files) => [...files].map((file) => ({ path: file.webkitRelativePath || file.name, file }));

  form.addEventListener("change", (event) => send(listed(event.target.files)));

  // The whole page takes the drop, so that a near miss does not open the file in the browser.
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.add("over");
  });
  document.addEventListener("dragleave", () => form.classList.remove("over"));
  document.addEventListener("drop", async (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.remove("over");
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    if (!entries.some((entry) => entry.isDirectory)) return send(listed(event.dataTransfer.files));
    send((await Promise.all(entries.map(walk))).flat());
  });

  addEventListener("pageshow", (event) => {
    if (!event.persisted) return;
    form.reset();
    show("waiting");
  });
}
