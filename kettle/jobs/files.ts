import { dirname } from "node:path";
import { countOf } from "../connections.ts";
import type { Element } from "../element.ts";
import { pathOf, templated } from "../text.ts";
import type { KettleEntry, NativeEntry } from "./entry.ts";

const STOPS = "It stops at the first path that fails.";
const FROM_ROWS = "Paths from result rows are refused.";
const GUARDED = "It fails if a variable in a path is empty, or if the job's own file would go.";

/** Spoon puts the kind of file system in front of the paths that it copies. */
function pathIn(element: Element): string {
  const path = pathOf(element.required().replace(/^EMPTY_(SOURCE|DEST)_URL-\d+-/, ""));
  if (/^[a-z][a-z\d+]+:\/\//i.test(path)) throw element.unsupported("A file that is not on this machine");
  if (/^\/?[a-z]:\//i.test(path)) throw element.unsupported("A path with a Windows drive", "write it as it is here");
  return path;
}

function listed(xml: Element, tag = "name"): Element[] {
  return xml.all("fields/field").filter((field) => field.text(tag)?.trim());
}

function exists(path: string): NativeEntry {
  return { type: "file-exists", path, resultFiles: "keep" };
}

function adding(xml: Element): { resultFiles: string } {
  return { resultFiles: xml.flag("add_filename_result", "add_result_filesname") ? "add" : "keep" };
}

function picking(xml: Element, mask: string | undefined): { matching: string; subfolders?: true } {
  return { matching: templated(mask ?? ".*"), subfolders: xml.flag("include_subfolders") || undefined };
}

function requireNoErrors(xml: Element): void {
  xml.child("success_condition").choice({ success_if_no_errors: true }, true);
}

export const fileExists: KettleEntry = {
  ids: ["FILE_EXISTS"],
  title: "File exists",
  becomes: ["file-exists"],
  lower: (xml) => [exists(pathIn(xml.child("filename")))],
};

export const filesExist: KettleEntry = {
  ids: ["FILES_EXIST"],
  title: "Checks if files exist",
  becomes: ["file-exists"],
  lower: (xml) =>
    listed(xml).map((field) => {
      const mask = field.child("filemask");
      if (mask.text() || field.flag("include_subfolders")) throw mask.unsupported("A wildcard here");
      return exists(pathIn(field.child("name")));
    }),
};

export const waitForFile: KettleEntry = {
  ids: ["WAIT_FOR_FILE"],
  title: "Wait for file",
  becomes: ["file-exists"],
  notes: ["Succeeding on a timeout, and waiting for the size to settle, are refused."],
  lower(xml) {
    const most = countOf(xml.child("maximum_timeout")) ?? 0, every = countOf(xml.child("check_cycle_time")) || 60;
    const wait = typeof most === "string" || most > 0 ? `${most}s` : "forever";
    return [{ ...exists(pathIn(xml.child("filename"))), ...adding(xml), wait, every: `${every}s` }];
  },
};

export const addResultFiles: KettleEntry = {
  ids: ["ADD_RESULT_FILENAMES"],
  title: "Add filenames to result",
  becomes: ["file-exists"],
  notes: [FROM_ROWS],
  inert: ["include_subfolders"],
  lower: (xml) =>
    listed(xml).map((field, i) => ({
      ...exists(pathIn(field.child("name"))),
      ...picking(xml, field.text("filemask")),
      required: false,
      resultFiles: i === 0 && xml.flag("delete_all_before") ? undefined : "add",
    })),
};

export const createFile: KettleEntry = {
  ids: ["CREATE_FILE"],
  title: "Create file",
  becomes: ["create-file"],
  lower: (xml) => [{
    type: "create-file",
    path: pathIn(xml.child("filename")),
    ifExists: xml.flag("fail_if_file_exists") ? undefined : "keep",
    ...adding(xml),
  }],
};

export const createFolder: KettleEntry = {
  ids: ["CREATE_FOLDER"],
  title: "Create a folder",
  becomes: ["create-folder"],
  lower: (xml) => [{
    type: "create-folder",
    path: pathIn(xml.child("foldername")),
    ifExists: xml.flag("fail_of_folder_exists", "fail_if_folder_exists") ? "fail" : undefined,
  }],
};

export const deleteFile: KettleEntry = {
  ids: ["DELETE_FILE"],
  title: "Delete file",
  becomes: ["delete"],
  notes: [GUARDED],
  lower(xml) {
    const path = pathIn(xml.child("filename"));
    return [...xml.flag("fail_if_file_not_exists") ? [exists(path)] : [], { type: "delete", path }];
  },
};

export const deleteFiles: KettleEntry = {
  ids: ["DELETE_FILES"],
  title: "Delete files",
  becomes: ["delete"],
  notes: [GUARDED, STOPS, FROM_ROWS],
  inert: ["include_subfolders"],
  lower: (xml) =>
    listed(xml).map((field) => ({
      type: "delete",
      path: pathIn(field.child("name")),
      ...picking(xml, field.text("filemask")),
    })),
};

export const deleteFolders: KettleEntry = {
  ids: ["DELETE_FOLDERS"],
  title: "Delete folders",
  becomes: ["delete"],
  notes: [GUARDED, STOPS, FROM_ROWS],
  lower(xml) {
    requireNoErrors(xml);
    return listed(xml).map((field) => ({
      type: "delete",
      path: pathIn(field.child("name")),
      recursive: true,
      folderOnly: true,
    }));
  },
};

export const copyFiles: KettleEntry = {
  ids: ["COPY_FILES"],
  title: "Copy files",
  becomes: ["copy", "move"],
  notes: ["Empty folders are not copied.", STOPS, FROM_ROWS],
  inert: ["copy_empty_folders"],
  lower(xml) {
    const overwrite = xml.flag("overwrite_files");
    return transfers(
      xml,
      xml.flag("remove_source_files") ? "move" : "copy",
      overwrite ? { overwrite } : { skipExisting: true },
    );
  },
};

export const moveFiles: KettleEntry = {
  ids: ["MOVE_FILES"],
  title: "Move files",
  becomes: ["move"],
  notes: ["Empty folders are not moved, and new names with a date are refused.", GUARDED, STOPS, FROM_ROWS],
  inert: ["move_empty_folders", "create_move_to_folder", "AddDateBeforeExtension"],
  lower(xml) {
    requireNoErrors(xml);
    const ways = { do_nothing: { skipExisting: true }, overwrite_file: { overwrite: true }, fail: {} };
    return transfers(xml, "move", xml.child("iffileexists").choice<object>(ways, ways.do_nothing));
  },
};

function transfers(xml: Element, type: string, ifExists: object): NativeEntry[] {
  const isToFile = xml.flag("destination_is_a_file"), creates = xml.flag("create_destination_folder");
  xml.flag("include_subfolders");
  return listed(xml, "source_filefolder").filter((field) => field.text("destination_filefolder")).flatMap((field) => {
    const from = pathIn(field.child("source_filefolder")), to = pathIn(field.child("destination_filefolder"));
    const folder = !isToFile ? to : to.includes("/") ? dirname(to) : ".";
    return [
      ...creates ? [] : [exists(folder)],
      { type, from, ...!isToFile && picking(xml, field.text("wildcard")), to, ...ifExists, ...adding(xml) },
    ];
  });
}
