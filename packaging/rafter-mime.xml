<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-rafter">
    <comment>Rafter session</comment>
    <sub-class-of type="application/vnd.sqlite3"/>
    <icon name="rafter"/>
    <glob pattern="*.rafter"/>
    <magic priority="60">
      <match type="string" offset="0" value="SQLite format 3">
        <match type="string" offset="68" value="RAFT"/>
      </match>
    </magic>
  </mime-type>
</mime-info>
