package extract

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
)

const (
	// maxUnpackedBytes bounds the XML that one DOCX may unpack to. Its images are never unpacked.
	maxUnpackedBytes = 128 << 20
	maxXMLDepth      = 512
)

var (
	errBrokenDOCX     = &Error{Broken, "the file is damaged or is not a DOCX; open it in Word and save it again"}
	errLockedDOCX     = &Error{Locked, "the document is protected by a password; save a copy without one"}
	errOldWord        = &Error{Unsupported, "the file is in Word's old .doc format; save it as DOCX"}
	errUnpacksTooMuch = &Error{TooLarge, fmt.Sprintf("the document unpacks to more than %d MiB; split it", maxUnpackedBytes>>20)}
)

// archive reads the XML parts of an Office file. Elements go by local name, which Strict and Transitional share.
type archive struct {
	parts    map[string]*zip.File // by lower-case name, since part names ignore case
	unpacked uint64
}

func openArchive(data []byte) (*archive, error) {
	// Word keeps both its old format and encrypted documents in a compound file, whose stream names are UTF-16.
	if bytes.HasPrefix(data, []byte("\xD0\xCF\x11\xE0")) {
		if bytes.Contains(data, []byte(strings.Join(strings.Split("EncryptedPackage", ""), "\x00"))) {
			return nil, errLockedDOCX
		}
		return nil, errOldWord
	}
	zipped, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, errBrokenDOCX
	}
	a := &archive{parts: make(map[string]*zip.File, len(zipped.File))}
	for _, file := range zipped.File {
		a.parts[strings.ToLower(file.Name)] = file
	}
	return a, nil
}

// walk passes on each token of a part. A part that is not there has none.
func (a *archive) walk(name string, visit func(xml.Token)) error {
	file := a.parts[strings.ToLower(name)]
	if file == nil {
		return nil
	}
	// archive/zip fails a part that outgrows the size it declares.
	if file.UncompressedSize64 > maxUnpackedBytes-a.unpacked {
		return errUnpacksTooMuch
	}
	a.unpacked += file.UncompressedSize64
	part, err := file.Open()
	if err != nil {
		return errBrokenDOCX
	}
	defer func() { _ = part.Close() }() // only read, from memory
	decoder := xml.NewDecoder(part)
	for depth := 0; depth <= maxXMLDepth; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			break
		}
		switch token.(type) {
		case xml.StartElement:
			depth++
		case xml.EndElement:
			depth--
		}
		visit(token)
	}
	return errBrokenDOCX
}

// related gives the parts that a part refers to, by the last word of the relationship's type. "" is the archive itself.
func (a *archive) related(name string) (map[string]string, error) {
	folder, file := path.Split(name)
	targets := map[string]string{}
	return targets, a.walk(folder+"_rels/"+file+".rels", func(token xml.Token) {
		if e, ok := token.(xml.StartElement); ok {
			target, absolute := strings.CutPrefix(xmlAttribute(e, "Target"), "/")
			if !absolute {
				target = path.Join(folder, target)
			}
			targets[path.Base(xmlAttribute(e, "Type"))] = target
		}
	})
}

func xmlAttribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
