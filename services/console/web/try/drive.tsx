// Upload a file, change it, and see which blocks moved.
import { api, HOME, type Upload, type Version } from "@casebook/drive/api";
import { connectFiles } from "@casebook/drive/client";
import { useState } from "react";
import useSWR from "swr";
import { Card } from "../parts/card.tsx";
import { Action, useTask } from "../parts/form.tsx";
import { ago, bytes } from "../parts/formats.ts";
import { Paged } from "../parts/paged.tsx";
import { Loaded } from "../parts/states.tsx";
import type { Actor } from "../shell/calls.ts";
import type { TryProps } from "../study/try.tsx";
import { Blocks } from "./drive/blocks.tsx";
import { EDITS, sampleFile } from "./drive/edits.ts";
import { save } from "./drive/save.ts";

export default function Drive({ actor }: TryProps) {
  const home = useSWR([actor.key, HOME], () =>
    actor.quietly.call(api.createNamespace, { body: { name: HOME } }),
  );
  return (
    <Loaded answer={home}>
      {({ id, chunking }) => <Folder actor={actor} id={id} blockBytes={chunking.blockBytes} />}
    </Loaded>
  );
}

function Folder({ actor, id, blockBytes }: { actor: Actor; id: string; blockBytes: number }) {
  const [chosen, choose] = useState<Version | Upload>();
  const { start, busy, failure } = useTask();
  const params = { id };
  const { upload, download } = connectFiles(location.origin, actor.token, actor.send);

  /** A file of the same name is replaced, and its old versions stay. */
  async function add(file: File) {
    const { items } = await actor.quietly.call(api.listVersions, {
      params,
      query: { path: file.name, limit: 1 },
    });
    const base = items[0]?.kind === "file" ? items[0].version : 0;
    choose(await upload(id, { path: file.name, base }, file));
  }

  async function change({ path, version }: Version, edit: (content: Blob) => BlobPart[]) {
    const content = await (await download(id, { path, version })).blob();
    choose(await upload(id, { path, base: version }, new File(edit(content), path)));
  }

  return (
    <>
      <Card
        title="Upload a file"
        hint="It is cut into blocks where its content says, and each block is stored once, under its hash."
      >
        <div className="row">
          <Action className="primary" run={() => add(sampleFile(32 * blockBytes))}>
            Upload a sample file
          </Action>
          <input
            type="file"
            aria-label="Or one of your own"
            aria-busy={busy}
            onChange={({ target }) => {
              const [file] = target.files ?? [];
              target.value = "";
              if (file) void start(() => add(file));
            }}
          />
          {failure}
        </div>
      </Card>
      {chosen && (
        <Card
          title={chosen.path}
          hint="A page sends the whole file, and only the new blocks are stored. The sync client would send only those."
        >
          {"blocks" in chosen && <Blocks {...chosen} />}
          <div className="row">
            {Object.entries(EDITS).map(([name, edit]) => (
              <Action key={name} run={() => change(chosen, edit)}>
                {name}
              </Action>
            ))}
          </div>
          <Paged
            name={[actor.key, "versions", chosen.path]}
            revision={chosen.version}
            load={(query) =>
              actor.quietly.call(api.listVersions, { params, query: { ...query, path: chosen.path } })
            }
            empty="No versions."
          >
            {({ version, path, kind, size, createdAt }) => (
              <li key={version} className="row">
                <span className="grow">
                  Version {version}{" "}
                  <small>
                    {kind === "file" ? bytes(size) : kind} · {ago(createdAt)}
                  </small>
                </span>
                {kind === "file" && version !== chosen.version && (
                  <Action
                    label={`Restore version ${version}`}
                    run={() => actor.call(api.restore, { params: { id, version } }).then(choose)}
                  >
                    Restore
                  </Action>
                )}
                {kind === "file" && (
                  <Action
                    label={`Download version ${version}`}
                    run={async () => save(await download(id, { path, version }), path)}
                  >
                    Download
                  </Action>
                )}
              </li>
            )}
          </Paged>
        </Card>
      )}
      <Card title="Your files">
        <Paged
          name={[actor.key, "files"]}
          revision={chosen?.version}
          load={(query) => actor.quietly.call(api.listFiles, { params, query })}
          empty="No files yet."
        >
          {(file) => (
            <li key={file.path} className="row">
              {file.kind === "file" ? (
                <button
                  type="button"
                  className="link"
                  aria-current={file.path === chosen?.path}
                  onClick={() => choose(file)}
                >
                  {file.path}
                </button>
              ) : (
                `${file.path}/`
              )}
              <small>{file.kind === "file" && `${bytes(file.size)} · ${ago(file.createdAt)}`}</small>
            </li>
          )}
        </Paged>
      </Card>
    </>
  );
}
