#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Downloads one of Debian's kernels and unpacks it: fetch-kernel.sh 6.1|6.12|latest FOLDER
# apt works on a source list and state of its own, so this needs no root and installs nothing.
set -euo pipefail
choice=$1 folder=$2
state=$folder/apt
keyring=/usr/share/keyrings/debian-archive-keyring.gpg

# The machine's own source for Debian's archive; the label tells it from other repositories.
mirror() {
	local found
	# shellcheck disable=SC2016 # apt expands these
	found=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' |
		sed '/^cdrom:/d')
	# Before the first "apt-get update" there are no labels, only suites.
	# shellcheck disable=SC2016
	[ -n "$found" ] || found=$(apt-get indextargets --no-release-info \
		--format '$(RELEASE) $(COMPONENT) $(REPO_URI)' |
		awk '$1 ~ /^(bookworm|trixie|forky|sid|(old)?stable|testing|unstable)$/ &&
			$2 == "main" && $3 ~ /debian\/?$/ { print $3 }')
	found=${found%%$'\n'*}
	echo "${found:-https://deb.debian.org/debian}"
}

private() {
	"$1" -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts=- \
		-o Dir::Etc::Preferences=- -o Dir::Etc::PreferencesParts="$state/cache" \
		-o Dir::State::Lists="$state/lists" -o Dir::State::Status="$state/status" \
		-o Dir::Cache="$state/cache" -o APT::Architecture=amd64 -o APT::Architectures=amd64 \
		-o Acquire::Languages=none -o Acquire::Retries=3 -o Acquire::GzipIndexes=false \
		-o APT::Sandbox::User=root -c "$state/apt.conf" "${@:2}"
}

# The packages that hold the image and the modules behind a meta-package.
packages_of() {
	local package
	for package in $(private apt-cache depends --important "$1" |
		awk '$2 ~ /^linux-(image|binary|modules|base)-[0-9]/ { print $2 }'); do
		echo "$package"
		packages_of "$package"
	done
}

case $choice in
6.1) suite=bookworm meta=linux-image-amd64 ;;
6.12) suite=bookworm meta=linux-image-6.12-amd64 ;;
latest) suite=trixie-backports meta=linux-image-amd64 ;;
esac

if ! command -v apt-get >/dev/null || [ ! -f "$keyring" ]; then
	echo "zonetest: downloading a kernel needs apt and debian-archive-keyring;" \
		"without them, use --kernel host or --kernel PATH" >&2
	exit 1
fi

security=
if [ "$choice" != latest ] && [ -z "${ZONETEST_MIRROR:-}" ]; then
	# shellcheck disable=SC2016
	security=$(apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
		awk '$1 ~ /^(bookworm|trixie)-security$/ && !seen++ { print $2 }')
fi
# Debian 12 has 6.12 only among its security updates; it is Debian 13's own kernel.
if [ "$choice" = 6.12 ] &&
	! { [ -n "$security" ] && grep -qs '^VERSION_CODENAME=bookworm' /etc/os-release; }; then
	suite=trixie meta=linux-image-amd64
fi

mkdir -p "$state/lists/partial" "$state/cache"
: >"$state/status"
# The machine's hooks would act on its own apt state.
printf '#clear APT::Update::%s;\n' Pre-Invoke Post-Invoke Post-Invoke-Success >"$state/apt.conf"
options="[signed-by=$keyring target=Packages]"
echo "deb $options ${ZONETEST_MIRROR:-$(mirror)} $suite main" >"$state/sources.list"
[ -z "$security" ] || echo "deb $options $security $suite-security main" >>"$state/sources.list"

echo "zonetest: downloading kernel $choice ($meta of Debian $suite); this happens once" >&2
private apt-get -qq --error-on=any update || {
	echo "zonetest: the mirror did not serve $suite; ZONETEST_MIRROR names another" >&2
	exit 1
}
mapfile -t packages < <(packages_of "$meta" | sort -u)
if [ "${#packages[@]}" = 0 ]; then
	echo "zonetest: Debian $suite has no package $meta" >&2
	exit 1
fi
cd "$state"
private apt-get download "${packages[@]}"

echo "zonetest: unpacking kernel $choice" >&2
for package in ./*.deb; do
	# A guest has no screen, sound or network.
	dpkg-deb --fsys-tarfile "$package" | tar -x -C "$folder" --no-same-owner \
		--exclude={'*/kernel/sound','*/kernel/drivers/'{gpu,media,net,iio,infiniband,staging}}
done
rm -rf "$state"
