// Package docs embeds the manual, which is also a new installation's sample collection.
package docs

import "embed"

// Pages holds the Markdown pages.
//
//go:embed *.md
var Pages embed.FS
