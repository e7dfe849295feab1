package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"

	"github.com/gin-gonic/gin"
)

// policy allows nothing inline and nothing from another host.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

//go:embed templates assets
var files embed.FS

// look is the parsed templates by name, and the name of this build of the assets.
type look struct {
	templates map[string]*template.Template
	build     string
}

var loadLook = sync.OnceValues(func() (*look, error) {
	shared, err := template.New("").Option("missingkey=error").Funcs(functions).ParseFS(files, "templates/parts/*.html")
	if err != nil {
		return nil, err
	}
	l := &look{templates: map[string]*template.Template{}}
	pages, _ := fs.Glob(files, "templates/*.html")
	for _, file := range pages {
		name := strings.TrimSuffix(path.Base(file), ".html")
		if l.templates[name], err = template.Must(shared.Clone()).ParseFS(files, file); err != nil {
			return nil, err
		}
	}
	hash := sha256.New()
	assets, _ := fs.Glob(files, "assets/*")
	for _, file := range assets {
		content, err := files.ReadFile(file)
		if err != nil {
			return nil, err
		}
		hash.Write(content)
	}
	l.build = hex.EncodeToString(hash.Sum(nil)[:6])
	return l, nil
})

// render writes a whole page or nothing.
func (l *look) render(v *visit, status int) error {
	var html bytes.Buffer
	if err := l.templates[v.template].ExecuteTemplate(&html, "layout", v.data); err != nil {
		return err
	}
	v.Header("Content-Security-Policy", policy)
	// An address may hold a query, which a result's link must not carry to another site.
	v.Header("Referrer-Policy", "same-origin")
	v.Data(status, "text/html; charset=utf-8", html.Bytes())
	return nil
}

// serveAsset also answers for another build, uncached, as replicas differ during an upgrade.
func (l *look) serveAsset(c *gin.Context) {
	if c.Param("build") == l.build {
		c.Header("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(c.Writer, c.Request, files, "assets/"+c.Param("file"))
}
