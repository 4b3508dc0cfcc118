#pragma once

#include "deltaic/connection.h"
#include "deltaic/cratedb.h"
#include "deltaic/distributed.h"
#include "deltaic/error.h"
#include "deltaic/files.h"
#include "deltaic/table.h"
