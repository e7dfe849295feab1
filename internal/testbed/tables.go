package testbed

import (
	"encoding/hex"

	"rankloop/internal/testbed/stores"
)

// TablesHolding names the tables with a row that holds the text, as text or as bytes.
func (b *Bed) TablesHolding(text string) (holders []string) {
	b.t.Helper()
	var tables []string
	stores.Must(b.t, b.DB.Raw("SELECT tablename FROM pg_tables WHERE schemaname = current_schema() ORDER BY 1").Scan(&tables).Error)
	for _, table := range tables {
		var rows int64
		stores.Must(b.t, b.DB.Table(table+" t").Where("strpos(t::text, ?) > 0 OR strpos(t::text, ?) > 0", text, hex.EncodeToString([]byte(text))).Count(&rows).Error)
		if rows > 0 {
			holders = append(holders, table)
		}
	}
	return holders
}
