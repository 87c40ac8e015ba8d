# SPDX-License-Identifier: GPL-2.0-or-later
# From the example's timeline: flushes, compactions, and the named and all file data on the zones.
# All file data is what the block layer wrote there, less F2FS's own node pages.

def bytes(condition): map(select(condition) | .args.bytes) | add // 0;
def calls($name): map(select(.cat == "Application" and .name == $name)) | length;

(.otherData.dev | tonumber | "\(. / 1048576 | floor),\(. % 1048576)") as $zoned
| .traceEvents | map(select(.ph == "X"))
| [calls("FlushJob::Run"), calls("CompactionJob::Run")] + (
	map(select(.args.dev == $zoned))
	| [bytes(.cat == "File data" and .args.op == "write" and .args.file),
	   bytes(.cat == "Block layer" and .name == "write")
	   - bytes(.cat == "F2FS" and .args["page-type"] != "data")])
| @tsv
