package models

import (
	"database/sql"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"gorm.io/gorm"
)

// ExecSet runs a statement over many rows, and returns how many it changed. Its parameters are $1, $2…,
// and a slice is one array. It is planned afresh each time, as a plan kept from an empty table would scan a full one.
func ExecSet(db *gorm.DB, statement string, args ...any) (int64, error) {
	result, err := db.Statement.ConnPool.ExecContext(db.Statement.Context, statement, unplanned(args)...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// QuerySet is ExecSet for a query. fields gives the places in a row that the columns are read into.
func QuerySet[T any](db *gorm.DB, fields func(*T) []any, query string, args ...any) (all []T, err error) {
	var row T
	places := fields(&row)
	err = EachOfSet(db, func(rows *sql.Rows) error {
		err := rows.Scan(places...)
		all = append(all, row)
		return err
	}, query, args...)
	return all, err
}

// Column is the fields of a query with one column.
func Column[T any](value *T) []any { return []any{value} }

// EachOfSet is QuerySet for rows that need not be kept.
func EachOfSet(db *gorm.DB, each func(*sql.Rows) error, query string, args ...any) error {
	rows, err := db.Statement.ConnPool.QueryContext(db.Statement.Context, query, unplanned(args)...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := each(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Copy appends rows to a table, in whatever transaction is open on conn, which is from gorm's Connection.
// It costs both sides less than an INSERT of arrays. values appends a row's columns.
func Copy[T any](conn *gorm.DB, table string, columns []string, rows []T, values func([]any, T) []any) error {
	return conn.Statement.ConnPool.(*sql.Conn).Raw(func(driver any) error {
		row := make([]any, 0, len(columns))
		source := pgx.CopyFromSlice(len(rows), func(i int) ([]any, error) { return values(row, rows[i]), nil })
		_, err := driver.(*stdlib.Conn).Conn().CopyFrom(conn.Statement.Context, pgx.Identifier{table}, columns, source)
		return err
	})
}

// Pluck makes one array parameter from a field of every row.
func Pluck[T, F any](rows []T, field func(*T) F) []F {
	column := make([]F, len(rows))
	for i := range rows {
		column[i] = field(&rows[i])
	}
	return column
}

func unplanned(args []any) []any { return append([]any{pgx.QueryExecModeCacheDescribe}, args...) }
