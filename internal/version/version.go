// Package version names the build, for all three programs.
package version

import "runtime/debug"

// Version is set by a release's linker flags. Other builds take what the Go
// command recorded from version control, or "dev".
var Version string

func init() {
	if Version != "" {
		return
	}
	Version = "dev"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		Version = info.Main.Version
	}
}
