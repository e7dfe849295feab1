package table

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

const (
	separators = ",;\t|"
	// noSeparator reads each line as one cell: no line holds a NUL.
	noSeparator = "\x00"
	// maxTitleLines is how many lines of text may stand above the header.
	maxTitleLines = 20
	maxColumns    = 16384 // as in Excel
)

var separatorLine = regexp.MustCompile(`^(?i)"?sep=(.)"?[,;\t|\s]*$`)

// csvReader parses cells itself. encoding/csv knows no CR line ends, changes a CRLF inside quotes, and takes a quote
// inside an unquoted cell only in a mode where one unclosed quote silently swallows the later rows.
type csvReader struct {
	lines     *lines
	columns   []Column
	separator string
	lineBreak string // the header's; inside quotes it reads as "\n"
	header    binding
}

func (r *csvReader) next() (Record, error) {
	if r.header.names == nil {
		if err := r.findHeader(); err != nil {
			return Record{}, err
		}
	}
	for {
		line, err := r.lines.nextFilled()
		if err != nil {
			return Record{}, err
		}
		start := r.lines.number
		cells, err := r.cells(line, r.lines.next)
		if err != nil {
			return Record{}, err
		}
		// Files that were joined repeat their header.
		if filled := withoutTrailingBlanks(cells); len(filled) > 0 && (len(filled) == 1 || !slices.Equal(filled, r.header.names)) {
			return r.record(start, cells)
		}
	}
}

// findHeader reads up to the first line that names the required columns, which also shows the separator.
func (r *csvReader) findHeader() error {
	candidates := strings.Split(separators, "")
	nearest, nearestLine := bind(nil, r.columns), 0
	for range maxTitleLines + 1 {
		line, err := r.lines.nextFilled()
		if errors.Is(err, errEnd) && nearestLine > 0 {
			break
		} else if err != nil {
			return err
		}
		if declared := separatorLine.FindStringSubmatch(line); declared != nil {
			candidates = declared[1:]
			continue
		}
		header := r.chooseSeparator(line, candidates)
		if header.found > 0 && header.missing == nil {
			return r.readHeader(line)
		}
		if nearestLine == 0 || header.found > nearest.found {
			nearest, nearestLine = header, r.lines.number
		}
	}
	if nearest.missing == nil {
		nearest.missing = &r.columns[0]
	}
	return errorAt(max(nearestLine, 1), "no header row names the column %s; columns may be parted by commas, semicolons, tabs or pipes",
		nearest.missing.describe())
}

// chooseSeparator takes the candidate under which the line names the most wanted columns.
func (r *csvReader) chooseSeparator(line string, candidates []string) binding {
	var best binding
	chosen := noSeparator
	for _, r.separator = range append([]string{noSeparator}, candidates...) {
		names, _ := r.cells(line, func() (string, error) { return "", errEnd }) // the cells before a fault are enough
		b := bind(names, r.columns)
		if best.columns == nil || b.found > best.found || b.found == best.found && len(names) > len(best.names) {
			best, chosen = b, r.separator
		}
	}
	r.separator = chosen
	return best
}

func (r *csvReader) readHeader(line string) error {
	start := r.lines.number
	r.lineBreak = line[len(strings.TrimRight(line, "\r\n")):]
	names, err := r.cells(line, r.lines.next)
	if err != nil {
		return err
	}
	for i, name := range names {
		names[i] = strings.TrimSpace(name)
	}
	if r.header = bind(withoutTrailingBlanks(names), r.columns); r.header.doubled != nil {
		return errorAt(start, "the header names the column %q twice", r.header.doubled.Name)
	}
	return nil
}

func withoutTrailingBlanks(cells []string) []string {
	for len(cells) > 0 && strings.TrimSpace(cells[len(cells)-1]) == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// cells splits the record that starts with line. White space counts only inside quotes.
func (r *csvReader) cells(line string, more func() (string, error)) ([]string, error) {
	var cells []string
	for start, size := r.lines.number, 0; len(cells) < maxColumns; {
		inside, quoted := strings.CutPrefix(strings.TrimLeft(line, " "), `"`)
		var text string
		if quoted {
			var err error
			if text, line, err = r.quoted(inside, more); err != nil {
				return cells, err
			}
		}
		bare, rest, parted := strings.Cut(line, r.separator)
		if bare = strings.TrimSpace(bare); quoted && bare != "" {
			return cells, errorAt(start, `text follows a closing quote; put the whole cell in quotes and write each quote inside it twice ("")`)
		}
		if size += len(text) + len(bare); size > MaxRecordBytes {
			return cells, errTooLong(start)
		}
		if cells, line = append(cells, unguard(text+bare)), rest; !parted {
			return cells, nil
		}
	}
	return cells, errorAt(r.lines.number, "the record has more than %d columns", maxColumns)
}

// quoted reads a cell from after its opening quote, and gives what is left of the line on which it closes.
func (r *csvReader) quoted(line string, more func() (string, error)) (text, rest string, err error) {
	var cell strings.Builder
	for start := r.lines.number; ; {
		before, after, found := strings.Cut(line, `"`)
		if body := strings.TrimRight(before, "\r\n"); !found && before[len(body):] == r.lineBreak {
			before = body + "\n"
		}
		cell.WriteString(before)
		switch {
		case cell.Len() > MaxRecordBytes:
			return "", "", errTooLong(start)
		case strings.HasPrefix(after, `"`):
			cell.WriteByte('"')
			line = after[1:]
		case found:
			return cell.String(), after, nil
		default:
			if line, err = more(); errors.Is(err, errEnd) {
				return "", "", errorAt(start, "a quote is opened and never closed")
			} else if err != nil {
				return "", "", err
			}
		}
	}
}

func (r *csvReader) record(line int, cells []string) (Record, error) {
	if filled := len(withoutTrailingBlanks(cells)); filled > len(r.header.names) {
		return Record{}, errorAt(line, "the row has %d cells and the header %d; put quotes around text that holds the separator",
			filled, len(r.header.names))
	}
	record := Record{Line: line, Text: make(map[string]string, r.header.found)}
	for i, column := range r.header.columns {
		switch {
		case i >= len(cells):
			if column != nil && column.Required {
				return Record{}, errorAt(line, "the row ends before the column %q", column.Name)
			}
		case column != nil:
			if err := record.setText(column, cells[i]); err != nil {
				return Record{}, err
			}
		case r.header.names[i] != "": // a column with no name is a row number or a margin
			record.addCell(strings.ToLower(r.header.names[i]), cells[i])
		}
	}
	return record, nil
}
