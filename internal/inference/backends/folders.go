package backends

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"rankloop/internal/inference"
)

// folders remembers the embedders made from the sub-folders of ModelsDir.
type folders struct {
	mu     sync.Mutex
	byName map[string]folder
}

type folder struct {
	stamp    string
	embedder inference.Embedder
}

// folderEmbedder returns nil if there is no such folder. One whose files have changed is loaded anew,
// so that all processes agree on its identity whenever they started.
func (s *Set) folderEmbedder(name string) inference.Embedder {
	stamp := s.stamp(name)
	s.folders.mu.Lock()
	defer s.folders.mu.Unlock()
	if stamp == "" {
		delete(s.folders.byName, name)
		return nil
	}
	if s.folders.byName[name].stamp != stamp {
		from := folderSource(filepath.Join(s.settings.ModelsDir, name), Options{})
		s.folders.byName[name] = folder{stamp, s.newEmbedder(from)}
	}
	return s.folders.byName[name].embedder
}

// stamp sums up the sizes and times of a model folder's files, or is "" if name has no such folder.
func (s *Set) stamp(name string) string {
	if s.settings.ModelsDir == "" || !backendName.MatchString(name) {
		return ""
	}
	entries, _ := os.ReadDir(filepath.Join(s.settings.ModelsDir, name)) // what cannot be read is no backend
	var stamp []byte
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			stamp = fmt.Appendln(stamp, entry.Name(), info.Size(), info.ModTime().UnixNano())
		}
	}
	return string(stamp)
}

func (s *Set) folderNames() []string {
	entries, _ := os.ReadDir(s.settings.ModelsDir)
	var names []string
	for _, entry := range entries {
		if s.stamp(entry.Name()) != "" {
			names = append(names, entry.Name())
		}
	}
	return names
}
